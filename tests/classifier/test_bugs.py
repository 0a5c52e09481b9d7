"""A bug in the classifier leaves the call unknown, and its traceback is logged without the command."""

import json
import logging
import subprocess
import sys

import pytest
import structlog

from remit.classifier import bugs, programs
from remit.logs import configure_logs
from tests.classifier.support import classes, classify

SECRET = "correct-horse-battery"
COMMAND = f"mysql --password={SECRET}"


def quote_the_command(entry, name, words):
    try:
        return {}[words[0]]
    except KeyError as error:
        error.add_note(words[0])
        raise ValueError(words[0]) from error


def fail_in_a_library(entry, name, words):
    return json.loads(words[0])


@pytest.fixture(autouse=True)
def bug(monkeypatch):
    monkeypatch.setattr(bugs, "_already_logged", set())
    monkeypatch.setattr(programs, "parse_arguments", quote_the_command)


def test_the_call_is_unknown_and_the_traceback_is_logged_without_the_command(caplog):
    note = "Remit failed to read it (ValueError); please report it"
    [effect] = classify(COMMAND)[0].effects
    assert (effect.action_class, effect.cause, effect.note) == ("unknown_effect", COMMAND, note)
    assert "in quote_the_command" in caplog.text
    assert "ValueError (its message is left out" in caplog.text
    assert SECRET not in caplog.text


def test_each_bug_is_logged_once(caplog, monkeypatch):
    found = classify(*(f"mysql db{number}" for number in range(50)), "echo $(mysql nested)")
    assert all(call.effects[0].action_class == "unknown_effect" for call in found)
    assert classes(COMMAND) == {"unknown_effect"}
    assert len(caplog.records) == 1
    monkeypatch.setattr(programs, "parse_arguments", fail_in_a_library)
    classify(COMMAND)
    assert len(caplog.records) == 2


def test_passing_a_limit_is_no_bug(caplog):
    assert "limit" in classify("eval " * 1000)[0].effects[0].note
    assert caplog.records == []


def test_a_worker_logs_one_json_line_with_its_run(capfd, monkeypatch):
    before = structlog.get_config()
    with monkeypatch.context() as patch, structlog.contextvars.bound_contextvars(run_id="r1"):
        patch.setattr(logging.root, "handlers", [])
        configure_logs("reconciliation")
        classify(COMMAND)
    structlog.configure(**before)
    [line] = capfd.readouterr().err.splitlines()
    logged = json.loads(line)
    assert (logged["process"], logged["level"], logged["run_id"]) == ("reconciliation", "error", "r1")
    assert "in quote_the_command" in logged["exception"]
    assert SECRET not in line


@pytest.mark.slow
def test_the_command_prints_the_traceback_on_standard_error_without_structlog():
    program = (
        "import sys; from remit.classifier import programs; from remit.cli.main import main;"
        "programs.parse_arguments = lambda entry, name, words: int(words[0]);"
        "sys.modules['structlog'] = None; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "classify", COMMAND], capture_output=True, text=True, check=True
    )
    assert "unknown_effect" in done.stdout
    assert done.stderr.count("Traceback (most recent call last)") == 1
    assert SECRET not in done.stderr
