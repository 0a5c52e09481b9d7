"""What earlier calls of a run showed and later ones depend on, such as the branch that it switched to."""

from collections.abc import Hashable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from remit.classifier.questions import Asked
from remit_schemas.actions import Effect
from remit_schemas.transcripts import CallStatus

# A kind of fact and what it is about, as in `("branch", "/srv/shop")`.
Subject = tuple[str, str]
Facts = dict[Subject, Hashable]
# What happened to a file, by its absolute path. `ran` comes with the effect to add if no commit keeps it.
FileEvent = tuple[Literal["wrote", "restored", "ran", "committed"], str, Effect | None]


class CallMemory(Struct, gc=False):
    """One call's use of the run's facts. Its result holds wherever all that it recalled and asked does."""

    status: CallStatus
    _facts: Facts
    recalled: Facts = {}
    learnt: Facts = {}
    events: list[FileEvent] = []
    asked: Asked = []
    # Whether an error cut the classifying short, so that all this does not explain the result.
    is_incomplete: bool = False

    def recall(self, subject: Subject) -> Hashable:
        """None if nothing is known."""
        if subject in self.learnt:
            return self.learnt[subject]
        return self.recalled.setdefault(subject, self._facts.get(subject))

    def learn(self, subject: Subject, value: Hashable) -> None:
        self.learnt[subject] = value

    def holds_for(self, facts: Facts) -> bool:
        return not self.recalled or all(facts.get(s) == value for s, value in self.recalled.items())

    def without_facts(self) -> "CallMemory":
        return replace(self, _facts={})

    def keep(self, facts: Facts) -> None:
        """Hands what the call showed to later calls. A refused call did not run."""
        if self.learnt and self.status != "refused":
            facts.update(self.learnt)
