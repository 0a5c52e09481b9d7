"""Dead letters: those of a key's tenant on a server, or anyone's on this machine's broker."""

from typing import TYPE_CHECKING, Literal

from remit.bus import dead_letters
from remit.bus.connection import Bus
from remit.runtime.local_broker import has_broker
from remit.runtime.local_bus import list_on_bus, on_bus
from remit_schemas.operations import DeadLetter
from remit_schemas.runs import Page

if TYPE_CHECKING:
    from remit.runtime.api import Api

Action = Literal["replay", "discard"]


def list_letters(server: str | None, tenant: str | None) -> list[DeadLetter]:
    if server is None:
        return list_on_bus(lambda bus: dead_letters.list_dead_letters(bus, tenant))
    from remit.runtime.api import server_api

    with server_api(server, tenant=tenant) as api:
        return api.all_pages("v1/dead-letters", Page[DeadLetter])


def apply_to_letters(action: Action, ids: list[int], server: str | None, tenant: str | None) -> list[int]:
    """Returns the ids that no letter has."""

    async def apply(bus: Bus) -> list[int]:
        act = dead_letters.replay if action == "replay" else dead_letters.discard
        return [letter_id for letter_id in ids if not await act(bus, tenant, letter_id)]

    if server is None:
        return on_bus(apply) if has_broker() else ids
    from remit.runtime.api import server_api

    with server_api(server, tenant=tenant) as api:
        return [letter_id for letter_id in ids if not _post(api, action, letter_id)]


def _post(api: "Api", action: Action, letter_id: int) -> DeadLetter | None:
    from remit.runtime.api import NotFoundError

    try:
        return api.post(f"v1/dead-letters/{letter_id}/{action}", None, DeadLetter)
    except NotFoundError:
        return None
