"""What a command lends the classifier to save it time. No result depends on it.

It stands apart from the classifier, because a command loads that only once Git is running.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

Ahead = Callable[[Iterable[Any]], AbstractContextManager[Iterator[Any]]]


class Shortcuts:
    """`ahead` computes items elsewhere while the caller works, and may stop after any of them."""

    def __init__(self, ahead: Ahead | None = None) -> None:
        self.ahead = ahead
        # The results of earlier passes, by the agent paths. Passes go by turns with and without worktrees.
        self.results_for: Callable[[Hashable], dict[Any, Any]] = lru_cache(maxsize=2)(lambda _: {})


LENT: ContextVar[Shortcuts | None] = ContextVar("shortcuts", default=None)
