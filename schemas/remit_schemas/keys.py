"""API keys as they are stored, and the repositories that need none."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

Scope = Literal["submit", "read", "admin"]
# The id of a repository or an owner.
GITHUB_ID = "[1-9][0-9]{0,17}"


class ApiKey(Struct):
    """All that is kept of a key. The key itself is shown once and never stored."""

    id: str
    tenant: str
    scope: Scope
    sha256: str
    created_at: datetime
    # Set only for a publisher's credential, which is a password for the broker and is not valid over HTTP.
    nats_bcrypt: str | None = None


class Caller(Struct):
    """What a key or a workflow's token stands for."""

    tenant: str
    scope: Scope


class RepositoryMapping(Struct):
    """Lets the OIDC tokens of one GitHub repository submit to a tenant.

    The id survives a rename, and is never given to another repository of the same `issuer`. It also survives
    a transfer, which `owner_id` guards against.
    """

    id: str
    tenant: str
    issuer: str
    created_at: datetime
    owner_id: str | None = None
    note: str = ""


class WorkflowRun(Struct):
    """The claims of a workflow's token that Remit uses. The last three are only logged."""

    repository_id: Annotated[str, Meta(pattern=rf"^{GITHUB_ID}\Z")]
    repository: Annotated[str, Meta(pattern=r"^[!-~]{3,200}\Z")]
    repository_owner_id: str | None = None
    event_name: str | None = None
    workflow_ref: str | None = None
    run_id: str | None = None
