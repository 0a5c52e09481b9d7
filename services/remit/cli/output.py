"""Printing results, in the format that was asked for. Only results go to standard output."""

import codecs
import os
import shutil
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from remit.cli.options import Format
from remit.formats.spools import pretty_pieces
from remit.formats.writing import write_json
from remit.render import markdown
from remit.render.receipt import inspection_markdown, inspection_text, receipt_markdown, receipt_text
from remit.render.terminal import Terminal, cell_text
from remit.text import pretty_json, quote
from remit_schemas.preview import PreviewReport
from remit_schemas.receipt import Inspection, Receipt

if TYPE_CHECKING:
    from remit_schemas.bulk import Reevaluation


def _renderers(result: object) -> tuple[Callable[[Any, Terminal], str], Callable[[Any], str]]:
    """For text, and for Markdown."""
    if isinstance(result, Receipt):
        return receipt_text, receipt_markdown
    if isinstance(result, Inspection):
        return inspection_text, inspection_markdown
    from remit.render import preview, reevaluation  # noqa: PLC0415  # start-up time

    if isinstance(result, PreviewReport):
        return preview.preview_text, preview.preview_markdown
    return reevaluation.reevaluation_text, reevaluation.reevaluation_markdown


def terminal() -> Terminal:
    if not sys.stdout.isatty():
        return Terminal()
    return Terminal(colour=not os.environ.get("NO_COLOR"), width=shutil.get_terminal_size().columns)


def print_result(
    result: "PreviewReport | Receipt | Inspection | Reevaluation", style: Format, output: Path | None = None
) -> None:
    """Also writes the result to `output`, as JSON."""
    if output:
        write_json(output, result)
    as_text, as_markdown = _renderers(result)
    if style == "json":
        sys.stdout.writelines(codecs.iterdecode(pretty_pieces(result), "utf-8"))
        print()
    else:
        print(as_markdown(result) if style == "markdown" else as_text(result, terminal()))


def print_table(columns: list[str], rows: list[list[Any]], style: Format) -> None:
    rows = [[c.isoformat(timespec="seconds") if isinstance(c, datetime) else c for c in row] for row in rows]
    if style == "json":
        names = [f"{name}_{index}" if name in columns[:index] else name for index, name in enumerate(columns)]
        print(pretty_json([dict(zip(names, row, strict=True)) for row in rows]))
    elif style == "markdown":
        header = [markdown.inline(quote(column)).replace("|", "\\|") for column in columns]
        cells = ([quote(cell_text(cell), 2000) for cell in row] for row in rows)
        print("\n".join(markdown.table(header, cells)))
    else:
        print(terminal().table(columns, rows))
