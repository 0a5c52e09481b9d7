"""Rendering pages, with the filters that keep users' text from being read as markup."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from litestar import MediaType, Response
from markupsafe import Markup, escape

from remit.formats.concerns import acceptances_of
from remit.render import purges, settings
from remit.render.acceptances import acceptance_text, remainder_text
from remit.render.calls import contract_entries, entry_text, ruling_text, stretch_text
from remit.render.entries import counts_text
from remit.render.findings import place_text, told
from remit.render.markdown import MESSAGE_CHARACTERS, clipped, spans
from remit.render.preview_summary import all_history_lines
from remit.text import json_text, plural, printable, shorten
from remit.web.access import AnyRequest
from remit.web.dashboard import charts, diffs
from remit.web.dashboard.cookies import SESSION_COOKIE, cookie_value, csrf_token, server_address
from remit.web.dashboard.urls import PageUrl, link
from remit_schemas import limits
from remit_schemas.dashboard import slice_of
from remit_schemas.dashboard_lists import UNNAMED
from remit_schemas.receipt import CHECKS

STATIC = Path(__file__).with_name("static")
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def _printable_value(value: object) -> object:
    """Jinja applies this to every value that it prints, so no template can forget it."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _message_html(text: str) -> Markup:
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if is_code else piece
        for piece, is_code in spans(printable(shorten(text, MESSAGE_CHARACTERS)))
    )


def _lines_html(text: str) -> Markup:
    """For a `pre` element, in which line ends and tabs can stay what they are."""
    hidden = {ord(c): printable(c) for c in set(text) - {"\n", "\t"} if not c.isprintable()}
    return escape(text.translate(hidden) if hidden else text)


def _ago(moment: datetime) -> str:
    seconds = int((datetime.now(UTC) - moment).total_seconds())
    if seconds >= 14 * 86_400:
        return f"{moment.day} {moment:%b %Y}"
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{plural(seconds // length, unit)} ago"
    return "just now"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("remit.web.dashboard"),
    autoescape=True,
    finalize=_printable_value,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    message=_message_html,
    lines=_lines_html,
    clipped=clipped,
    told=told,
    counts_text=counts_text,
    history_lines=all_history_lines,
    place_of=lambda placed: place_text(placed.file, placed.line),
    settings_lines=settings.settings_lines,
    changed_files=settings.changed_files,
    acceptance_text=acceptance_text,
    remainder_text=remainder_text,
    entry_text=entry_text,
    ruling_text=ruling_text,
    stretch_text=stretch_text,
    ago=_ago,
    utc=lambda moment: f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
    number="{:,}".format,
    plural=plural,
    json=json_text,
    members=msgspec.to_builtins,
    shorten=lambda text, width=200: shorten(text, width),
    hash_digits=lambda digest, count=12: digest.removeprefix("sha256:")[:count],
)
_TEMPLATES.globals.update(
    charts=charts,
    diffs=diffs,
    purges=purges,
    link=link,
    slice_of=slice_of,
    limits=limits,
    CHECKS=CHECKS,
    UNNAMED=UNNAMED,
    acceptances_of=acceptances_of,
    contract_entries=contract_entries,
    # Browsers cache static files for a year, so their URLs change with their content.
    static_version=hashlib.sha256(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir())))).hexdigest()[:12],
)


def secure_response(content: Any, media_type: str, status: int = 200, save_as: str = "") -> Response[Any]:
    download = {"Content-Disposition": f'attachment; filename="{save_as}"'} if save_as else {}
    return Response(content, status_code=status, media_type=media_type, headers=_SECURITY_HEADERS | download)


def page(request: AnyRequest, template: str, status: int = 200, /, **values: Any) -> Response[str]:
    html = _TEMPLATES.get_template(f"{template}.html").render(
        session=request.state.get("session"),
        sign_out_token=csrf_token(cookie_value(request, SESSION_COOKIE)),
        server=server_address(request),
        url=PageUrl.of(request),
        **values,
    )
    return secure_response(html, MediaType.HTML, status)
