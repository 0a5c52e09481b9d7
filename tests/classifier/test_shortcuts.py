"""Results of earlier passes, and guesses from a second core, only ever save time."""

import pickle
from contextlib import nullcontext
from contextvars import copy_context
from random import Random

from remit.classifier import calls as classifier
from remit.classifier import classify_calls, parse_project_rules
from remit.classifier.sources import JobFiles
from remit.shortcuts import LENT, Shortcuts
from remit_schemas.preview import SourceFile
from remit_schemas.project_files import ProjectFile, ProjectFiles
from remit_schemas.transcripts import AgentPaths, Call, Shell
from tests.classifier.support import AGENT_PATHS, DEPENDENT

OF_THE_PROJECT = ["make x", "./run.sh", "tool sync", "cat .npmrc", "npx thing", "sh -c 'tool; make x'"]
RULES = [
    parse_project_rules(SourceFile("effects.yaml", text))
    for text in ("tool: deploy", "tool: test_execute\nrun.sh: build_execute", "make x: deploy")
]


def project(rng):
    texts = {"Makefile": ["x:\n\tgit push", "x:\n\ttool"], "run.sh": ["npm publish", "tool"], ".npmrc": [""]}
    files = {
        path: ProjectFile(rng.choice(["changed", "unchanged"]), [rng.choice(versions)])
        for path, versions in texts.items()
        if rng.random() < 0.7
    }
    return ProjectFiles(rng.random() < 0.7, files, [*files.keys() & {"Makefile"}])


def with_lent(shortcuts, *arguments):
    context = copy_context()
    context.run(LENT.set, shortcuts)
    return context.run(classify_calls, *arguments)


def as_from_a_child(items):
    return nullcontext(pickle.loads(pickle.dumps([*items])))


def shell_calls(commands, status=lambda: "succeeded"):
    return [Call("", status(), n, (Shell(command, "/srv/proj", "s"),)) for n, command in enumerate(commands)]


def test_no_shortcut_changes_a_result(monkeypatch):
    monkeypatch.setattr(classifier, "_COMMANDS_TO_SHARE", 2)
    rng, kept = Random(0), Shortcuts()
    for _ in range(80):
        commands = rng.choices(DEPENDENT + OF_THE_PROJECT * 2, k=10)
        calls = shell_calls(commands, lambda: rng.choice(["succeeded", "succeeded", "failed", "refused"]))
        paths = rng.choice([AGENT_PATHS, AgentPaths(("/srv/proj", "/etc"))])
        run = (calls, paths, rng.choice([None, *RULES]), rng.choice([(), ["run.sh"]]), project(rng))
        with monkeypatch.context() as patch:
            patch.setattr(classifier, "_CACHED_COMMANDS", 0)
            expected = classify_calls(*run)
        assert with_lent(kept, *run) == expected, commands
        assert with_lent(Shortcuts(as_from_a_child), *run) == expected, commands


def test_a_command_is_walked_once_by_this_process_or_the_other(monkeypatch):
    walked, run_shell = [], classifier._run_shell
    monkeypatch.setattr(classifier, "_run_shell", lambda *given: walked.append(given[0]) or run_shell(*given))
    monkeypatch.setattr(classifier, "_COMMANDS_TO_SHARE", 2)
    calls = [
        Call("", "succeeded", 0, (Shell(text),)) for text in ("git status", "make x", "cat a", "tool", "ls")
    ]

    def in_other_process(items):
        guesses = [*items]
        assert len(guesses) == 3
        return nullcontext(guesses)

    shortcuts = Shortcuts(in_other_process)
    for rules in (None, None, parse_project_rules(SourceFile("effects.yaml", "other: deploy"))):
        with_lent(shortcuts, calls, AGENT_PATHS, rules)
    assert len(walked) == len(calls)


def test_a_result_that_an_error_cut_short_is_not_used_again():
    class Failing(JobFiles):
        def history(self, path):
            raise OSError

    calls, shortcuts = shell_calls(["cat .npmrc"]), Shortcuts()
    failed = with_lent(shortcuts, calls, AGENT_PATHS, None, (), Failing())
    assert with_lent(shortcuts, calls, AGENT_PATHS) == classify_calls(calls, AGENT_PATHS) != failed
    assert with_lent(shortcuts, calls, AGENT_PATHS, None, (), Failing()) == failed
