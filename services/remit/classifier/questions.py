"""What a call asked about the project. Its result holds for all files and rules that answer alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from remit.classifier.sources import FileSource
from remit_schemas.project_files import FileHistory

if TYPE_CHECKING:  # it imports from this module
    from remit.classifier.project import RulesForRun

Question = Literal["knows change", "definitions", "history", "texts", "shell texts", "rule"]
# Each question, the path or program that it is about, and the answer.
Asked = list[tuple[Question, str, object]]


class NotedFiles(Struct, gc=False):
    """A `FileSource` that notes what it is asked."""

    _files: FileSource
    _asked: Asked

    @property
    def knows_change(self) -> bool:
        return bool(self._ask("knows change"))

    def definitions(self) -> Sequence[str]:
        paths: Sequence[str] = self._ask("definitions")
        return paths

    def history(self, path: str) -> FileHistory | None:
        history: FileHistory | None = self._ask("history", path)
        return history

    def texts(self, path: str, *, only_shell: bool = False) -> Sequence[str | None] | None:
        texts: Sequence[str | None] | None = self._ask("shell texts" if only_shell else "texts", path)
        return texts

    def _ask(self, question: Question, path: str = "") -> Any:
        answer = _answer(question, path, self._files, None)
        self._asked.append((question, path, answer))
        return answer


def note_rule(asked: Asked, program: str, rules: "RulesForRun | None") -> None:
    asked.append(("rule", program, _rules_with(program, rules)))


def are_answered_alike(asked: Asked, files: FileSource, rules: "RulesForRun | None") -> bool:
    """Asks in the call's own order, so a source that keeps what it is asked for keeps just the same."""
    return all(_answer(question, about, files, rules) == answer for question, about, answer in asked)


def _answer(question: Question, about: str, files: FileSource, rules: "RulesForRun | None") -> object:
    if question == "rule":
        return _rules_with(about, rules)
    if question == "knows change":
        return files.knows_change
    if question == "definitions":
        return files.definitions()
    if question == "history":
        return files.history(about)
    return files.texts(about, only_shell=question == "shell texts")


def _rules_with(program: str, rules: "RulesForRun | None") -> "RulesForRun | None":
    """A rule's effect also depends on the paths that the run changed, so only the very same rules agree."""
    return rules if rules and program in rules.entries else None
