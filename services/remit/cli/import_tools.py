"""`remit import`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from remit import exit_status
from remit.cli.options import HeaderOption, StdioOption, TimeoutOption, ToolsArgument, UrlOption, option
from remit.console import say
from remit.errors import usage_error
from remit.evidence.python_tools import read_application
from remit.evidence.tool_sources import ToolSource, read_configured
from remit.expansion.tool_changes import find_drift
from remit.formats.files import read_source
from remit.formats.manifest import misspelt_members, parse_manifest, tools_by_name
from remit.formats.manifest_refresh import Listing, refresh_manifest
from remit.formats.policy_choices import PolicyChoice, assign_policies, remembered_choices, remembering
from remit.formats.tool_lists import parse_tool_list
from remit.formats.writing import write_json
from remit.text import plural, pretty_json, printable, quote, quote_some
from remit_schemas import limits
from remit_schemas.manifest import JsonObject
from remit_schemas.preview import SourceFile


def import_tools(
    tools: ToolsArgument = None,
    stdio: StdioOption = None,
    url: UrlOption = None,
    header_env: HeaderOption = None,
    timeout: TimeoutOption = limits.TOOL_LIST_SECONDS,
    policy: Annotated[
        list[str] | None,
        option(
            "[GLOB=|@read=|@write=|@destructive=]ID",
            "A policy for the tools that have none. Repeatable; the first match wins.",
        ),
    ] = None,
    into: Annotated[
        Path | None, option("MANIFEST", "Refresh this manifest, keeping what people added.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="With --into: write nothing, and exit 1 if it has drifted.")
    ] = False,
    keep_missing: Annotated[
        bool, typer.Option("--keep-missing", help="With --into: keep imported tools that this list lacks.")
    ] = False,
    agent_id: Annotated[str | None, option("ID", "The manifest's agent_id.")] = None,
    output: Annotated[Path | None, option("FILE", "Write the manifest here instead of printing it.")] = None,
    python: Annotated[
        str | None,
        option("MODULE:OBJECT", "Import this agent, server or list of tools, which runs its code."),
    ] = None,
    interpreter: Annotated[
        str | None, option("PYTHON", "With --python: the application's Python. Default: Remit's.")
    ] = None,
    config: Annotated[
        Path | None, option("FILE", "Start or call each server of this file, such as .mcp.json, and ask it.")
    ] = None,
    server_name: Annotated[
        list[str] | None,
        option("NAME", "The server whose tools these are. With --config: ask only these. Repeatable."),
    ] = None,
) -> None:
    """Print a manifest for a list of tools, from a file, live MCP servers or a Python application.

    \b
    Examples:
      remit import tools.json --policy @read=reads --policy writes > remit.authority.json
      remit import tools.json --into remit.authority.json --output remit.authority.json
      remit import --python shop.agent:agent --into remit.authority.json --check
      remit import --config .mcp.json --into remit.authority.json --check
      remit import --stdio 'python server.py' --server-name shop
      remit import --url https://HOST/mcp --header-env Authorization=MCP_AUTHORIZATION
    """
    choices, servers = [PolicyChoice.parse(text) for text in policy or ()], server_name or []
    if check and into is None:
        raise usage_error("`--check` compares with a manifest; name it with `--into`")
    start = (
        parse_manifest(read_source(into, limits.MANIFEST_BYTES)) if into else {"version": "0", "tools": []}
    )
    # A refresh's `--policy` is for that refresh alone: remembered, it would vouch for tools yet unseen.
    start = start if into else remembering(start, choices)
    defaults = remembered_choices(start)
    listings, warnings = [], []
    given = ToolSource(tools, stdio, url, header_env or [], timeout)
    for server, source in _read(given, python, interpreter, config, servers).items():
        listed, found = parse_tool_list(source, must_be_whole=check)
        listings.append(Listing(server, listed))
        warnings += [f"Of the server {quote(server)}: {warning}" for warning in found] if server else found
    warnings += [warning for warning in misspelt_members(start) if warning not in warnings]
    if agent_id:
        start = {"version": "0", "agent_id": None} | start | {"agent_id": agent_id}
    manifest, names, notes = refresh_manifest(
        start, listings, keep_missing=keep_missing, has_all_servers=bool(config and not servers)
    )
    for warning in warnings:
        say(f"warning: {warning}")
    if check:
        raise typer.Exit(_report_drift(start, manifest, names))
    chosen = assign_policies(manifest, choices)
    if choices and chosen == manifest:
        notes.append("`--policy` changed nothing, as it is only for tools that have no `policy_id` yet.")
    manifest = assign_policies(chosen, defaults, leaving=tools_by_name(start))
    notes += _policy_notes(chosen, manifest)
    if output:
        write_json(output, manifest)
    else:
        print(pretty_json(manifest))
        if into:
            notes.append(f"{into} itself is unchanged; `--output {into}` updates it.")
    for note in notes:
        say(note)


def _read(
    given: ToolSource, python: str | None, interpreter: str | None, config: Path | None, servers: list[str]
) -> Mapping[Any, SourceFile]:
    """The tool lists, by the name of their server or None."""
    if sum(source is not None for source in (given.file, given.stdio, given.url, python, config)) > 1:
        raise usage_error(
            "a file, `--stdio`, `--url`, `--python` and `--config` each name the tools; use one"
        )
    if interpreter and python is None:
        raise usage_error("`--interpreter` goes with `--python`")
    if "" in servers or (len(servers) > 1 and not config):
        raise usage_error("`--server-name` takes one name, or with `--config` each server to ask")
    source = given.read()
    if config:
        return read_configured(config, servers, given.seconds)
    if python is not None:
        source = read_application(python, interpreter, given.seconds)
    if source is None:
        raise usage_error(
            "there is no tool list; name a file, or pass `--stdio`, `--url`, `--python` or `--config`"
        )
    return {servers[0] if servers else None: source}


def _policy_notes(before: JsonObject, after: JsonObject) -> Iterator[str]:
    """`before` is the manifest without the policies that it remembers for new tools."""
    given: dict[str, list[str]] = {}
    for old, new in zip(before["tools"], after["tools"], strict=True):
        if new is not old:
            given.setdefault(new["policy_id"], []).append(new["name"])
    for policy_id, names in given.items():
        yield f"New tools that get the manifest's default policy {quote(policy_id)}: {quote_some(names)}."
    if unguarded := sum(not tool.get("policy_id") for tool in after["tools"]):
        yield (
            f"{plural(unguarded, 'tool')} without a policy: every valid call is approved. "
            "Give them one, such as with `--policy @read=reads --policy writes`."
        )


def _report_drift(manifest: JsonObject, refreshed: JsonObject, listed: set[str]) -> int:
    """Returns the exit status."""
    drift = list(find_drift(manifest, refreshed))
    if others := sorted(tools_by_name(refreshed).keys() - listed):
        say(f"Not checked, as the list lacks them and a refresh keeps them: {quote_some(others)}.")
    if not drift:
        print(f"No drift: the manifest agrees with the list's {plural(len(listed), 'tool')}.")
        return 0
    print(*map(printable, drift), sep="\n")
    say(f"{plural(len(drift), 'tool')} drifted. To update the manifest, replace `--check` with `--output`.")
    return exit_status.FAILED
