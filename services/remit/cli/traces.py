"""`remit traces`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from remit.cli.options import FormatOption, ServerOption, TenantOption, option
from remit.console import say
from remit.errors import usage_error
from remit.evidence.preview_files import default_manifest
from remit.evidence.trace_files import say_format
from remit.formats.dropped_fields import DroppedFields
from remit.formats.files import read_source
from remit.formats.manifest import manifest_warnings, parse_manifest
from remit.runtime.loads import load_calls
from remit.text import plural, pretty_json
from remit.web.client import open_api
from remit_schemas import limits

app = typer.Typer(
    help="Recorded calls, for re-evaluation.\n\nExample: remit traces add calls.jsonl", no_args_is_help=True
)


@app.command()
def add(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A trace or a log, also gzipped; - for standard input.")
    ],
    manifest: Annotated[
        Path | None, option("FILE", "The tools as they were when called. Default: remit.authority.json.")
    ] = None,
    repository: Annotated[str | None, option("OWNER/NAME", "For the results.")] = None,
    drop: Annotated[
        list[str] | None, option("FIELD", "Never send this member: a name, or a path like args.card.number.")
    ] = None,
    style: FormatOption = "text",
    tenant: TenantOption = None,
    server: ServerOption = None,
) -> None:
    """Load recorded calls in bulk. Loading a file again adds nothing.

    Example: remit traces add calls.jsonl --manifest remit.authority.json --repository acme/shop --drop email
    """
    tools = parse_manifest(read_source(manifest or default_manifest(), limits.MANIFEST_BYTES))
    for warning in manifest_warnings(tools):
        say(f"warning: {warning}")
    path, dropped = Path("/dev/stdin") if str(file) == "-" else file, DroppedFields(drop or [])
    with open_api(server, tenant) as api:
        # Asked before the file is read, which can take minutes.
        if (caller := api.caller()) and caller.scope != "admin":
            raise usage_error(f"this key's scope is `{caller.scope}`; make one with `--scope admin`")
        load, is_new, log = load_calls(api, path, tools, repository, dropped)
    say_format(log.name, log.format, log.count)
    added = load.calls if is_new else 0
    if style == "json":
        read = {"skipped_rows": log.skipped, "format": log.format, "unread_calls": log.unread.total()}
        print(pretty_json(msgspec.to_builtins(load) | {"added": added} | read))
    elif is_new:
        print(f"Added {plural(added, 'call')} ({load.distinct_calls:,} distinct) as load {load.load_id}.")
    else:
        print(f"Added 0 calls: the file is load {load.load_id} already. To load it anew, purge that first.")
