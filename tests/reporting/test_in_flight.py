"""The chunks in flight, with workers and a clock that are simulated."""

import heapq

import pytest

from remit.reporting.service.in_flight import InFlight
from remit_schemas import limits


def simulate(workers, seconds_each, messages):
    """Returns how long the run takes, and the longest that a message waits for a worker."""
    chunks, free_at, answers = InFlight(), [0.0] * workers, []
    now = longest_wait = 0
    chunks.begin(list(range(messages * limits.CHUNKS_PER_MESSAGE)))
    while not chunks.are_all_answered:
        while indexes := chunks.take(now):
            start = max(now, free_at[0])
            longest_wait = max(longest_wait, start - now)
            heapq.heapreplace(free_at, start + seconds_each)
            heapq.heappush(answers, (start + seconds_each, indexes))
        now, indexes = heapq.heappop(answers)
        chunks.mark_answered(indexes, now)
    return now, longest_wait


@pytest.mark.parametrize("seconds_each", [0.1, 20])
@pytest.mark.parametrize("workers", [1, 8, 64])
def test_every_worker_is_busy_and_the_queue_stays_short(workers, seconds_each):
    seconds, longest_wait = simulate(workers, seconds_each, messages=40 * workers)
    assert 40 * seconds_each * 0.999 < seconds < 44 * seconds_each
    assert longest_wait < 1 + 10 * seconds_each


def test_chunks_are_sent_again_after_a_silence_that_doubles():
    chunks, timeout = InFlight(), limits.CHUNK_RESEND_SECONDS
    chunks.begin([0, 1])
    assert [chunks.take(0) for _ in range(3)] == [[0], [1], []]
    chunks.mark_answered([1], 5)
    times = (timeout + 5, timeout + 6, 3 * timeout + 6, 3 * timeout + 7)
    assert [chunks.take(now) for now in times] == [[], [0], [], [0]]
