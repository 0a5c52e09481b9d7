"""`remit up`."""

from typing import Annotated

import typer

from remit import machine, settings
from remit.cli.options import DEFAULT_PORT, PortOption, option
from remit.logs import configure_logs
from remit.reconciliation.keys import read_signer
from remit.runtime.supervisor import run_stack


def up(
    port: PortOption = DEFAULT_PORT,
    nats_port: Annotated[
        int | None, option("N", "Of the broker. Default: a free one.", min=1, max=65535)
    ] = None,
    evaluators: Annotated[
        int | None, option("N", "Evaluation workers. Default: 1 to 4, by cores and memory.", min=1, max=64)
    ] = None,
    link: Annotated[bool, typer.Option(help="Print a link that signs in to the dashboard once.")] = True,
) -> None:
    """Run the broker, the workers, the HTTP API and the dashboard on loopback, until Ctrl-C.

    Example: remit up --port 8750 --evaluators 2
    """
    if key_path := settings.signing_key_path():
        read_signer(key_path)  # reports a bad key once, instead of by a worker that keeps dying
    settings.check_service_settings()
    machine.allow_more_open_files()
    configure_logs("up")
    run_stack(port, nats_port, evaluators, with_link=link)
