"""The two errors that are not Remit's own. Any other exception is a bug."""

from remit_schemas import limits
from remit_schemas.problems import Problem


class InputError(Exception):
    """An input cannot be used. `problems` lists all that was found, each with its position."""

    def __init__(self, *problems: Problem) -> None:
        self.problems = list(problems[: limits.PROBLEMS_LISTED])
        if len(problems) > len(self.problems):
            self.problems.append(Problem("", "There are more problems; fix these first."))
        super().__init__("\n".join(map(str, self.problems)))


class UnavailableError(Exception):
    """Something that Remit depends on cannot be reached. The message says what to check."""


class NoAnswerError(UnavailableError):
    """The service is away, as during a restart, so the same request may succeed later."""


def usage_error(message: str) -> InputError:
    """An error in how Remit was called, which no file holds."""
    return InputError(Problem("", message))
