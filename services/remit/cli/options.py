"""The options that several commands share."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from remit.errors import usage_error
from remit.settings import checked_tenant
from remit.text import quote
from remit_schemas.preview import Severity


def option(metavar: str, help_text: str, **details: Any) -> Any:
    """An option that takes a value."""
    return typer.Option(metavar=metavar, help=help_text, **details)


def is_from_variable(context: typer.Context, parameter: str) -> bool:
    source = context.get_parameter_source(parameter)
    return source is not None and source.name == "ENVIRONMENT"


def _tenant(context: typer.Context, name: str | None) -> str | None:
    """REMIT_TENANT chooses among this machine's data, so only the flag must match a server's key."""
    is_unused = is_from_variable(context, "tenant") and context.params.get("server")
    return None if is_unused else checked_tenant(name)


Format = Literal["text", "json", "markdown"]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
OutputOption = Annotated[Path | None, option("FILE", "Also write the result here, as JSON.")]
SaveOption = Annotated[
    bool, typer.Option("--save", help="Keep the result in the local DuckDB. A server keeps it instead.")
]
# Eager, so that `_tenant` sees it.
ServerOption = Annotated[
    str | None, option("URL", "Use this server, with REMIT_API_KEY.", envvar="REMIT_SERVER", is_eager=True)
]
TenantOption = Annotated[
    str | None,
    option(
        "NAME",
        "Whose results. Default: the key's on a server; else `local`, or the only tenant that has any.",
        envvar="REMIT_TENANT",
        callback=_tenant,
    ),
]
PortOption = Annotated[
    int, option("N", "Of the API and the dashboard; 0 picks a free one.", min=0, max=65535)
]
DEFAULT_PORT = 8750
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
FailOnOption = Annotated[Severity | None, typer.Option(help="Exit 1 at this risk or above.")]
AcceptOption = Annotated[
    list[str] | None, option("ID", "Do not count the finding with this id for --fail-on; repeatable.")
]
ManifestOption = Annotated[Path | None, option("FILE", "Judge by these tools and their schemas.")]
LifetimeOption = Annotated[str, option("TIME", "Its lifetime, as `12h`, `7d` or `4w`.")]
TranscriptsArgument = Annotated[
    list[Path], typer.Argument(metavar="TRANSCRIPT...", help="The files of one run.")
]
AgentRootOption = Annotated[
    list[str] | None,
    option("DIR", "Where the repository was on the agent's machine; repeat it for worktrees."),
]

# Where a list of tools comes from.
ToolsArgument = Annotated[
    Path | None,
    typer.Argument(
        metavar="[TOOLS.json]",
        help="The tools, as MCP, a model's API or a framework lists them; - for standard input.",
    ),
]
StdioOption = Annotated[str | None, option("COMMAND", "Start this MCP server, without a shell, and ask it.")]
UrlOption = Annotated[
    str | None, typer.Option("--url", metavar="URL", help="Ask this MCP server, over Streamable HTTP.")
]
HeaderOption = Annotated[
    list[str] | None, option("HEADER=VARIABLE", "With --url: send this variable as a header. Repeatable.")
]
TimeoutOption = Annotated[float, option("SECONDS", "How long a server may take in all.", min=0, max=86_400)]


def _parse_span(text: str) -> timedelta | None:
    found = re.fullmatch(r"([0-9]{1,5})([hdw])", text)
    return timedelta(hours=int(found[1]) * {"h": 1, "d": 24, "w": 168}[found[2]]) if found else None


def parse_time(text: str, flag: str = "--since") -> datetime:
    """A date or time, by default in UTC; or how long ago, as `12h`, `7d` or `4w`."""
    try:
        if (ago := _parse_span(text)) is not None:
            return datetime.now(UTC) - ago
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        forms = "`2030-01-31`, `2030-01-31T17:00:00Z` or `7d`"
        raise usage_error(f"{flag} {quote(text)} is not a time; write it like {forms}") from None


def parse_lifetime(text: str) -> timedelta:
    if not (span := _parse_span(text)):
        raise usage_error(f"--expires-in {quote(text)} is not a lifetime; write it like `12h`, `7d` or `4w`")
    return span
