"""`remit worker`."""

import asyncio
import os
from importlib import import_module
from typing import Annotated

import typer

from remit import machine, settings
from remit.cli.options import option
from remit.errors import usage_error
from remit.logs import configure_logs
from remit.runtime.local_broker import service_broker_url
from remit.settings import checked_tenant
from remit_schemas.subjects import WorkerName


def worker(
    name: Annotated[WorkerName, typer.Argument(help="Which worker.")],
    tenant: Annotated[
        list[str] | None, option("NAME", "For reporting: serve only this tenant. Repeatable. Default: all.")
    ] = None,
) -> None:
    """Run one worker against the broker at REMIT_NATS_URL.

    Example: remit worker reporting --tenant acme --tenant globex
    """
    if tenant:
        if name != "reporting":
            raise usage_error(f"only reporting is divided by tenant; start more {name} workers instead")
        os.environ["REMIT_REPORTING_TENANTS"] = ",".join(checked_tenant(each) or "" for each in tenant)
    settings.check_service_settings()
    machine.allow_more_open_files()
    configure_logs(name)
    url = service_broker_url()
    asyncio.run(import_module(f"remit.{name}.worker").serve(url))
