"""A command imports only what it uses."""

import subprocess
import sys

import pytest

from remit.cli.commands import COMMANDS
from tests.support import remit

SERVICE_LIBRARIES = {"faststream", "litestar", "duckdb", "nats", "httpx"}
LIST_MODULES = """
import sys
from remit.cli.main import build_app
build_app(sys.argv[1:])
print(*sys.modules)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        ("", {*SERVICE_LIBRARIES, "remit.cli.options"}),
        ("rules check", {*SERVICE_LIBRARIES, "remit.classifier"}),
        ("contract new", {*SERVICE_LIBRARIES, "remit.classifier"}),
        ("decide", {*SERVICE_LIBRARIES, "remit.classifier"}),
        ("inspect", {*SERVICE_LIBRARIES, "remit.rules"}),
        ("verify", {*SERVICE_LIBRARIES, "remit.rules", "remit.classifier"}),
        ("github", SERVICE_LIBRARIES - {"httpx"}),
        ("runs", SERVICE_LIBRARIES),
        ("sql", SERVICE_LIBRARIES),
        ("rules list", {*SERVICE_LIBRARIES, "remit.rules"}),
        ("keys", SERVICE_LIBRARIES - {"nats"}),
    ],
)
def test_a_command_leaves_out_the_libraries_of_others(words, unwanted):
    listed = subprocess.check_output([sys.executable, "-P", "-c", LIST_MODULES, *words.split()], text=True)
    assert "remit.cli.commands" in listed.split()
    assert not unwanted.intersection(listed.split())


def test_the_help_lists_every_command_and_a_typo_gets_a_suggestion():
    listing = " ".join(remit("--help").stdout.split())
    assert [name for name, entry in COMMANDS.items() if f"{name} {entry.summary}" not in listing] == []
    assert "Did you mean 'preview'?" in remit("previw", status=2).stderr
    assert "Did you mean 'check'?" in remit("rules", "chek", status=2).stderr
