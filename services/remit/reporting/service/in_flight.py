"""Which chunks of a re-evaluation to send next: enough to keep every worker busy, and few more.

Whatever waits in the queue delays other runs, and is wasted if this one is cancelled.
"""

import math
from collections import deque
from collections.abc import Iterable

from remit.reporting.bulk.reevaluation_tables import PROOFS_INDEX
from remit_schemas import limits

_FIRST_MESSAGES = 8
# A small run has smaller messages, so that it too spreads over the workers.
_MESSAGES_WANTED = 32


class InFlight:
    """The proofs count as a chunk. Times are in seconds, on any one clock."""

    def __init__(self) -> None:
        self._waiting: deque[int] = deque()
        self._sent_at: dict[int, float] = {}
        self._answered: set[int] = set()
        self._per_message = 1
        self._answer_times: deque[float] = deque(maxlen=limits.CHUNKS_IN_FLIGHT)
        self._quickest_answer = math.inf
        self._quiet_since = 0.0
        self._timeout = limits.CHUNK_RESEND_SECONDS

    def begin(self, indexes: list[int]) -> None:
        self._waiting.extend(index for index in indexes if index not in self._answered)
        self._per_message = min(max(len(indexes) // _MESSAGES_WANTED, 1), limits.CHUNKS_PER_MESSAGE)

    @property
    def are_all_answered(self) -> bool:
        """But for the proofs, which may take longer."""
        return not self._waiting and self._sent_at.keys() <= {PROOFS_INDEX}

    def take(self, now: float) -> list[int]:
        """The chunks of the next message, which then count as sent. None if enough are in flight."""
        # Only silence shows a loss, since a chunk may wait long behind others.
        if self._sent_at and now - self._quiet_since > self._timeout:
            self._timeout *= 2  # copies would only pile up if all the workers are down
            self.put_back(list(self._sent_at))
        if len(self._sent_at) + self._per_message > self._wanted(now):
            return []
        taken: list[int] = []
        while self._waiting and len(taken) < self._per_message:
            if (index := self._waiting.popleft()) not in self._answered:
                taken.append(index)
                self._sent_at[index] = self._quiet_since = now
        return taken

    def put_back(self, indexes: list[int]) -> None:
        for index in reversed(indexes):
            if self._sent_at.pop(index, None) is not None:
                self._waiting.appendleft(index)

    def mark_answered(self, indexes: Iterable[int], now: float) -> None:
        for index in indexes:
            self._answered.add(index)
            if (sent_at := self._sent_at.pop(index, None)) is not None and index != PROOFS_INDEX:
                self._answer_times.append(now)
                self._quickest_answer = min(self._quickest_answer, now - sent_at)
        self._quiet_since, self._timeout = now, limits.CHUNK_RESEND_SECONDS

    def _wanted(self, now: float) -> int:
        """What the workers answer in two round trips, or in a second. It grows until none of them waits."""
        since = now - max(2 * self._quickest_answer, 1)
        while self._answer_times and self._answer_times[0] < since:
            self._answer_times.popleft()
        return min(_FIRST_MESSAGES * self._per_message + len(self._answer_times), limits.CHUNKS_IN_FLIGHT)
