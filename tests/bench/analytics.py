"""An analyst's queries after 100,000 small previews, and what publishing them costs."""

import resource
import time
from unittest.mock import patch

from remit.reporting.analytics import folder
from remit.reporting.analytics.export import open_export
from remit.reporting.analytics.publisher import folder_of, publish, update_catalog
from remit.reporting.storage.database import transaction
from remit.reporting.store import open_store
from tests.bench.baseline import against_baseline
from tests.bench.figures import Figure, percentile, seconds
from tests.reporting.analytics.samples import TENANT, add_preview, open_catalog

RUNS, RUNS_PER_SECOND, SECONDS_PER_PUBLICATION = 100_000, 25, 2
RUNS_PER_PUBLICATION = RUNS_PER_SECOND * SECONDS_PER_PUBLICATION
QUERIES = {
    "risk_by_repository": "FROM risk_by_repository",
    "unguarded_tools": "FROM unguarded_tools",
    "runs by status": "SELECT status, count(*) FROM runs GROUP BY status",
    "decisions joined to previews": "SELECT repository, after_decision, count(*)"
    " FROM decisions JOIN previews USING (run_id) WHERE changed GROUP BY ALL",
}
_TABLES = ("runs", "previews", "findings", "proofs", "stored_scenarios", "stored_decisions")


def add_copies(db, first, count):
    """Copies the first preview, since recording each would take far longer than what is measured."""
    run_id, number = "md5(n::VARCHAR)", "n"
    with transaction(db):
        for table in _TABLES:
            changes = {"run_id": run_id} | ({} if table in ("findings", "proofs") else {"run_number": number})
            if table == "runs":
                changes["end_number"] = number
            if table == "previews":
                changes |= {"repository": "'repo-' || n % 50", "report": f"replace(report, run_id, {run_id})"}
            replaced = ", ".join(f"{value} AS {column}" for column, value in changes.items())
            db.execute(
                f"INSERT INTO {table} SELECT t.* REPLACE ({replaced})"
                f" FROM first_{table} t, range({first}, {first + count}) r(n)"
            )


def fill(store):
    """Gives the time and the processor time of each publication.

    The publisher's clock runs as if the previews came at full rate. The first 80% are published a turn's
    worth at a time, which compaction would have merged anyway, and the rest as in service.
    """
    add_preview(store)
    sizes = [1600] * (RUNS * 4 // 5 // 1600) + [RUNS_PER_PUBLICATION] * (RUNS // 5 // RUNS_PER_PUBLICATION)
    start, added, times = folder._now() - RUNS * 1000 // RUNS_PER_SECOND, 0, []
    with store.reading() as db, patch.object(folder, "_now", lambda: start + added * 1000 // RUNS_PER_SECOND):
        for table in _TABLES:
            db.execute(f"CREATE TEMP TABLE first_{table} AS FROM {table}")
        for size in sizes:
            add_copies(db, 2 + added, size)
            before = time.process_time()
            times.append((seconds(lambda: update_catalog(store)), time.process_time() - before))
            added += size
    return zip(*times[-sizes.count(RUNS_PER_PUBLICATION) :], strict=True)


def measure(_):
    with open_store(TENANT) as store:
        times, work = fill(store)
        yield Figure("publishing 50 previews, over 80,000 stored, p50", percentile(times, 0.5) * 1000, "ms")
        yield from against_baseline("publishing, with compaction, longest", max(times), at_most=22.5)
        each_second = sum(work) / (len(work) * SECONDS_PER_PUBLICATION)
        yield from against_baseline("publishing 25 previews, CPU time", each_second, at_most=0.75)
        idle = percentile([seconds(lambda: publish(store)) for _ in range(11)], 0.5)
        yield Figure("publishing with nothing new, p50", idle * 1000, "ms")
        slots = folder_of(TENANT).root.glob("slot-*/decisions")
        yield Figure("parts of one table, at most", max(len(list(slot.iterdir())) for slot in slots), "files")
        yield Figure("export of 100,000 previews", seconds(lambda: open_export(store, None).close()), "s")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        yield Figure("peak memory of this process so far", peak, "MB")
    with open_catalog() as db:
        assert db.execute("SELECT count(*) FROM previews").fetchall() == [(RUNS + 1,)]
        for name, query in QUERIES.items():
            times = [seconds(lambda query=query: db.execute(query).fetchall()) for _ in range(7)]
            yield from against_baseline(f"100,000 runs: {name}, p50", percentile(times, 0.5), at_most=7.5)
