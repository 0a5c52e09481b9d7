"""`remit web`."""

from typing import Annotated

from remit import machine, settings
from remit.cli.options import DEFAULT_PORT, PortOption, option
from remit.logs import configure_logs
from remit.runtime.local_broker import service_broker_url
from remit.web.app import serve


def web(
    port: PortOption = DEFAULT_PORT,
    host: Annotated[str, option("ADDRESS", "Where to listen.")] = "127.0.0.1",
) -> None:
    """Run the HTTP API and the dashboard against the broker at REMIT_NATS_URL.

    Example: remit web --port 8750
    """
    settings.check_service_settings()
    machine.allow_more_open_files()
    configure_logs("web")
    serve(service_broker_url(), host, port)
