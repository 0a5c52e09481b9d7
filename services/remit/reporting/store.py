"""One tenant's results. Each message takes effect once, however often and in whatever order it comes."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import msgspec

from remit import settings
from remit.disk import DiskFullError, has_room
from remit.errors import UnavailableError
from remit.reporting import purge, recording
from remit.reporting.queries import answers
from remit.reporting.storage import (
    pack_tables,
    receipt_tables,
    run_table,
    scenario_calls,
    topic_table,
)
from remit.reporting.storage.database import Connection, counter, open_database, set_counter, transaction
from remit.reporting.storage.files import rewrite_file
from remit.reporting.storage.health import REOPENING, Health
from remit.reporting.storage.readers import Read, Readers
from remit_schemas import limits, subjects
from remit_schemas.bulk import PackEvent, Purge, Purged
from remit_schemas.messages import (
    CallsRecorded,
    DecisionBatch,
    ReceiptIssued,
    ReportingInput,
    RunEnded,
    RunQueued,
    SpansReceived,
    ValidReevaluation,
)
from remit_schemas.queries import (
    AcceptOutcome,
    AcceptQuery,
    BeginQuery,
    CancelQuery,
    HistoryQuery,
    PolicyUseQuery,
    PurgeQuery,
    Query,
    RunQuery,
)
from remit_schemas.runs import Run, RunState, RunStatus

_CACHED_PREVIEWS = 16
_CACHED_HISTORIES = 8


def open_store(tenant: str) -> "Store":
    """Opens the tenant's database, creating or migrating it as needed.

    Raises `DatabaseBusyError` if another process has it open, and `UnavailableError` for any other failure.
    """
    if not subjects.TENANT.fullmatch(tenant):
        raise UnavailableError("the tenant's name is not valid")
    return Store(settings.database_path(tenant), tenant)


class Store:
    """Safe to share between threads: writes take turns, and each read has a cursor of its own."""

    def __init__(self, path: Path, tenant: str = settings.LOCAL_TENANT) -> None:
        self.tenant = tenant
        self._path = path
        self._health = Health(path)
        with self._health.watched("upkeep"):
            self._database = open_database(path)
        self._writer = self._database.cursor()
        self._write_lock, self._reopening, self._erasing = (threading.Lock() for _ in range(3))
        # While this number stays the same, so do the rows.
        self.writes = 0
        # A cache of small previews that have just ended, because their senders are about to ask for them.
        self._recent_previews: deque[RunState] = deque(maxlen=_CACHED_PREVIEWS)
        # Finding an agent's newest calls reads all of them, so answers are cached until the calls change.
        self._histories: dict[bytes, answers.Answer] = {}
        self._readers = Readers()
        with suppress(DiskFullError):  # Reading must go on, and the service tries again.
            self.finish_purge()
        self._repeat(topic_table.add_missing_topics)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._readers.excluded(0, "the reporting worker is stopping; try again"), self._write_lock:
            self._writer.close()
            self._database.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._reopen_if_needed()
        with self._write_lock, self._health.watched("write"):
            try:
                yield
            finally:
                self.writes += 1

    def record(self, message: ReportingInput) -> RunStatus:
        """Commits the message's rows together with its ledger entry, and returns the run's status."""
        if isinstance(message, ValidReevaluation):
            self.gather_scenarios()
        status = self._record(message)
        is_receipt_with_calls = isinstance(message, ReceiptIssued) and message.calls
        if isinstance(message, CallsRecorded | SpansReceived) or is_receipt_with_calls:
            self._histories = {}
        return status

    def _record(self, message: ReportingInput) -> RunStatus:
        run = message.run
        if recording.is_whole_preview(message):
            return self.record_whole_previews([message])[run.id]
        with self._writing(), transaction(db := self._writer):
            if isinstance(message, RunQueued):
                return run_table.store_queued(db, run, message.labels)
            row = run_table.find_or_start(db, run)
            if not recording.should_apply(row, message):
                return row.status
            run_table.note_repository_id(db, run)
            return recording.apply(db, row, message)

    def record_whole_previews(self, batches: list[DecisionBatch]) -> dict[str, RunStatus]:
        """Several cost little more than one. Returns each run's status by its id."""
        with self._writing():
            with transaction(self._writer):
                states = recording.apply_whole_previews(self._writer, batches)
            self._recent_previews += (s for s in states.values() if s.report and not s.report.history)
        return {run_id: state.status for run_id, state in states.items()}

    def record_queued(self, notices: list[RunQueued]) -> None:
        with self._writing(), transaction(self._writer):
            for notice in notices:
                run_table.store_queued(self._writer, notice.run, notice.labels)

    def store_pack_events(self, events: list[PackEvent]) -> None:
        with self._writing(), transaction(self._writer):
            pack_tables.store_events(self._writer, events)

    def gather_scenarios(self) -> None:
        """Adds the scenarios of new previews to the stored calls."""
        self._repeat(scenario_calls.gather_scenarios)

    def _repeat(self, step: Callable[[Connection], bool]) -> None:
        """Gives each step a transaction of its own, until one says that there is no more to do."""
        has_more = True
        while has_more:
            with self._writing(), transaction(self._writer):
                has_more = step(self._writer)

    @contextmanager
    def reading(self, read: Read | None = None) -> Iterator[Connection]:
        """Yields a new cursor. Raises `UnavailableError` if the read is stopped, as by a purge."""
        self._reopen_if_needed()
        with (
            self._health.watched("read"),
            # A purge replaces the database.
            self._readers.reading(lambda: self._database.cursor(), read or Read()) as db,
        ):
            yield db

    def _reopen_if_needed(self) -> None:
        if not self._health.must_reopen:
            return
        with self._reopening:  # or a second thread would stop the reads that follow the first one's work
            if not self._health.must_reopen:
                return
            with self._readers.excluded(0, REOPENING), self._write_lock:
                self._writer.close()
                self._database.close()
                self._database = open_database(self._path)
                self._writer, self._health.must_reopen = self._database.cursor(), False

    def answer(self, query: Query, read: Read | None = None) -> answers.Answer | Purged | AcceptOutcome:
        match query:
            case PurgeQuery():
                return self._purge(query.what)
            case AcceptQuery():
                with self._writing(), transaction(self._writer):
                    return receipt_tables.store_acceptances(self._writer, query)
            case HistoryQuery():
                return self._history(query, read)
            case PolicyUseQuery():
                self.gather_scenarios()
            case CancelQuery():
                self.record(RunEnded(query.run, "cancelled", "it was cancelled"))
                return self.answer(RunQuery(query.run.id))
            case BeginQuery():
                self._begin_load(query.run)
                return self.answer(RunQuery(query.run.id))
            case RunQuery():
                for state in self._recent_previews.copy():
                    if state.run_id == query.run_id:
                        return state
        return self._read(query, read)

    def _read(self, query: answers.ReadQuery, read: Read | None) -> answers.Answer:
        with self.reading(read) as db:
            return answers.answer(db, query)

    def _begin_load(self, run: Run) -> None:
        with self._writing(), transaction(self._writer):
            row = run_table.find_or_start(self._writer, run)
            if row.kind == "load" and row.status in ("cancelled", "purged"):
                run_table.restart(self._writer, run.id)
            if row.kind == "load" and row.status != "complete":
                run_table.note_activity(self._writer, row.number)

    def _history(self, query: HistoryQuery, read: Read | None) -> answers.Answer:
        # A write replaces the cache, so an answer that was read before the write goes into the old one.
        cache, key = self._histories, msgspec.json.encode(query)
        with suppress(KeyError):
            return cache[key]
        if len(cache) >= _CACHED_HISTORIES:
            cache.clear()
        cache[key] = found = self._read(query, read)
        return found

    def _purge(self, what: Purge) -> Purged | None:
        self.gather_scenarios()
        with self._writing(), transaction(self._writer):
            self._recent_previews.clear()
            removed = purge.delete_rows(self._writer, what)
        self._histories = {}
        self.finish_purge(may_fill_disk=True)
        return removed

    def finish_purge(self, *, may_fill_disk: bool = False) -> None:
        """Rewrites the file if purged rows are still on disk, also after a crash during a purge.

        Raises `DiskFullError`. The copy's size is not known beforehand, so only a user's request risks it.
        """
        with self._erasing:  # or a chore would rewrite the file, and stop its readers, once more
            self._reopen_if_needed()
            with self._write_lock, self._health.watched("upkeep"):
                purges = counter(self._writer, "purges")
                if purges == counter(self._writer, "purges_finished"):
                    return None
            with suppress(DiskFullError):
                if may_fill_disk or has_room(self._path, self._path.stat().st_size):
                    return self._rewrite(purges)
        raise DiskFullError(
            f"the disk of {self._path.parent} is full, so purged rows are deleted but not yet erased; "
            "that follows once there is room for a copy of the database"
        )

    def _rewrite(self, purges: int) -> None:
        # Wait for readers before taking the write lock, or a slow reader would stall the writer too.
        stopped = "a purge stopped this query or export; start it again"
        with (
            self._readers.excluded(limits.PURGE_WAIT_SECONDS, stopped),
            self._write_lock,
            self._health.watched("upkeep"),
        ):
            self._writer.close()
            try:
                self._database = rewrite_file(self._database, self._path)
            except BaseException:
                self._health.must_reopen = True  # It may have failed after closing the old file.
                raise
            self._writer = self._database.cursor()
            set_counter(self._writer, "purges_finished", purges)
