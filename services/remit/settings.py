"""The `REMIT_*` settings, and the paths inside the data folder."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from remit import machine
from remit.errors import usage_error
from remit.text import quote, size_text
from remit_schemas import limits, subjects

LOCAL_TENANT = "local"
GITHUB_ISSUER = "https://token.actions.githubusercontent.com"
_SIZE = re.compile(r"(\d{1,18}(?:\.\d{1,9})?) ?(?:([kmgt])(i?))?b?", re.IGNORECASE)


def home() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    return Path(os.environ.get("REMIT_HOME") or data / "remit").expanduser().absolute()


def database_path(tenant: str) -> Path:
    return home() / "tenants" / tenant / "remit.duckdb"


def analytics_path(tenant: str) -> Path:
    return home() / "analytics" / f"{tenant}.duckdb"


def stored_tenants() -> list[str]:
    return sorted(path.parent.name for path in home().glob("tenants/*/remit.duckdb"))


def broker_url_path() -> Path:
    """Where `remit up` leaves its broker's address and password."""
    return home() / "nats.url"


def broker_store_path() -> Path:
    return home() / "nats"


def broker_log_path() -> Path:
    return home() / "nats.log"


def publishers_path() -> Path:
    """The part of the local broker's configuration that holds the CI publishers."""
    return home() / "nats-publishers.conf"


def nats_url() -> str | None:
    return os.environ.get("REMIT_NATS_URL") or None


def nats_tls_files() -> tuple[str | None, str | None, str | None]:
    """The authority that signed the broker's certificate, and the client's own certificate and key."""
    authority, certificate, key = (os.environ.get(f"REMIT_NATS_{n}") or None for n in ("CA", "CERT", "KEY"))
    return authority, certificate, key


def nats_replicas() -> int:
    return _count("REMIT_NATS_REPLICAS", 1)


def nats_syncs() -> bool:
    """Whether the local broker syncs every write, if its version can."""
    text = os.environ.get("REMIT_NATS_SYNC", "").strip() or "always"
    if text not in ("always", "periodic"):
        raise usage_error("REMIT_NATS_SYNC must be `always` or `periodic`; unset it to use `always`")
    return text == "always"


def broker_variables() -> dict[str, str]:
    """Without a limit, Go lets the broker grow to twice the large payloads that it has just cached."""
    return {"GOMEMLIMIT": os.environ.get("GOMEMLIMIT") or str(limits.BROKER_MEMORY_BYTES)}


def queue_messages() -> int:
    return _count("REMIT_QUEUE_MESSAGES", limits.QUEUE_MESSAGES)


def queue_bytes() -> int:
    return _count("REMIT_QUEUE_BYTES", limits.QUEUE_BYTES)


def wait_seconds() -> int:
    """How long a command waits for a service that has gone away."""
    return _count("REMIT_WAIT_SECONDS", limits.SERVICE_WAIT_SECONDS)


def database_memory() -> int:
    """The bytes for each tenant's database. Its file is laid out for the default, which is the least."""
    least, text = limits.DATABASE_MEMORY_BYTES, os.environ.get("REMIT_DATABASE_MEMORY", "").strip()
    wanted = _size(text) if text else least
    if wanted is None or wanted < least:
        raise usage_error(
            f"REMIT_DATABASE_MEMORY must be a size of at least {size_text(least)}, like `2GiB`; "
            "unset it to use that least"
        )
    # DuckDB's limit leaves out results on their way to Python, and Python itself.
    return max(min(wanted, machine.memory_bytes() // 2), least)


def database_threads() -> int:
    """The threads of each tenant's database: never more than there are cores, or than its memory carries."""
    cores, carried = machine.cores(), max(database_memory() // limits.DATABASE_THREAD_BYTES, 1)
    # The other workers need cores too, and handing a small statement to a second thread doubles its cost.
    usual = min(max(cores // 2, 1), carried)
    return min(_count("REMIT_DATABASE_THREADS", usual), cores, carried)


def reporting_tenants() -> list[str]:
    """The tenants that this reporting process serves. An empty list means all."""
    return sorted(set(os.environ.get("REMIT_REPORTING_TENANTS", "").replace(",", " ").split()))


def checked_tenant(name: str | None) -> str | None:
    if name is not None and not subjects.TENANT.fullmatch(name):
        raise usage_error(
            f"{quote(name)} is no tenant name; use up to 63 lower-case letters, digits, `-` and `_`"
        )
    return name


def check_service_settings() -> None:
    """Reports a bad setting when a service starts, and not at its first job."""
    for read in (queue_messages, queue_bytes, nats_replicas, database_threads, oidc_issuer, oidc_audience):
        read()
    for tenant in reporting_tenants():
        checked_tenant(tenant)


def _count(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not (text.isdecimal() and len(text) < 19 and int(text) > 0):
        raise usage_error(f"{name} must be a whole number above 0; unset it to use {default}")
    return int(text)


def _size(text: str) -> int | None:
    """As in DuckDB and Kubernetes, `GB` and `G` count in thousands, and `GiB` and `Gi` in 1,024s."""
    if not (found := _SIZE.fullmatch(text)):
        return None
    number, prefix, is_binary = found.groups()
    power = " kmgt".index((prefix or " ").lower())
    return int(float(number) * (1024 if is_binary else 1000) ** power)


def signing_key_path() -> Path | None:
    """The private key with which the reconciliation worker signs receipts."""
    path = os.environ.get("REMIT_SIGNING_KEY")
    return Path(path).expanduser() if path else None


def api_key() -> str | None:
    return os.environ.get("REMIT_API_KEY", "").strip() or None


def oidc_issuer() -> str:
    """Whoever can answer at this address can sign tokens, so only loopback may go without TLS."""
    issuer = plain_address(os.environ.get("REMIT_OIDC_ISSUER", "").strip() or GITHUB_ISSUER)
    if issuer and (issuer.startswith("https:") or urlsplit(issuer).hostname in ("127.0.0.1", "::1")):
        return issuer
    raise usage_error(f"REMIT_OIDC_ISSUER must be an `https` address; unset it to use {GITHUB_ISSUER}")


def oidc_audience() -> str | None:
    """The server's own address. Without it, the server takes no tokens."""
    text = os.environ.get("REMIT_OIDC_AUDIENCE", "").strip()
    if text and plain_address(text) is None:
        raise usage_error(
            "REMIT_OIDC_AUDIENCE must be the server's address, like `https://remit.example.com`"
        )
    return plain_address(text)


def plain_address(text: str) -> str | None:
    """One spelling of a web address, without a login, a default port or a last slash. None if it is none."""
    try:
        url = urlsplit(text)
        host, port = url.hostname, url.port
    except ValueError:
        return None
    usual_port = {"http": 80, "https": 443}.get(url.scheme)
    if not (usual_port and host) or url.query or url.fragment:
        return None
    host = f"[{host}]" if ":" in host else host
    return f"{url.scheme}://{host}{'' if port in (None, usual_port) else f':{port}'}{url.path.rstrip('/')}"
