"""Every kind of page of the dashboard after 100,000 runs, through the real server."""

from collections import defaultdict
from contextlib import chdir
from datetime import UTC, datetime, timedelta

from remit import settings
from remit.reporting.analytics.publisher import publish
from remit.reporting.storage.database import identifier, set_counter, time_literal, transaction
from remit.reporting.store import open_store
from tests.bench.baseline import against_baseline
from tests.bench.figures import Figure, percentile
from tests.render.receipts import receipt_with_effects
from tests.reporting.analytics.samples import add_preview
from tests.stack import running_stack
from tests.web import busy_tenant
from tests.web.crawl import crawl
from tests.web.dashboard_support import make_runs, sign_in, visitor

RUNS, RUNS_AT_ONCE, DAYS, TENANT = 100_000, 1000, 365, "acme"
CALLS_OF_RECEIPTS = (5, 10, 20, 30, 40, 160)
# The demo's preview has more tools, findings and scenarios than those of the busy tenant.
DEMO_PREVIEWS = 30
TYPED = ("shop", "acme/shop #7")
# What differs between the copies of a row, by the column's name. `copies` has one row for each new run.
VARIED = {
    "run_id": "copies.new_id",
    "run_number": "copies.new_number",
    "end_number": "copies.new_end",
    "repository": "t.repository || if(copies.round % 12 = 0, '', '-' || copies.round % 12)",
    "pull_request": "t.pull_request + copies.round // 12 * 19",
    "head_sha": "sha1(t.head_sha || copies.round)",
    "task_id": "t.task_id || '-' || copies.round",
    "topic_key": "xor(t.topic_key, if(t.target IS NULL OR copies.round % 2 = 0, 0, copies.round))",
    "target": "t.target || if(copies.round % 2 = 0, '', '-' || copies.round)",
}


def _copying_statements(db):
    """One for each table that has rows of runs. Those of distinct calls do not grow with a repeated run."""
    tables = defaultdict(dict)
    for table, column, kind in db.execute(
        "SELECT table_name, column_name, data_type FROM duckdb_columns()"
        " SEMI JOIN (FROM duckdb_tables() WHERE NOT temporary) USING (table_oid)"
    ).fetchall():
        tables[table][column] = kind
    for table, columns in tables.items():
        key = next((name for name in ("run_number", "run_id") if name in columns), None)
        if key is None or "call_id" in columns:
            continue
        values = []
        for name, kind in columns.items():
            column = f"t.{identifier(name)}"
            by_type = {
                "TIMESTAMP": f"{column} + copies.later",
                "DATE": "copies.moment::DATE",
                "JSON": f"replace({column}, copies.run_id, copies.new_id)",
            }
            values.append(VARIED.get(name) or by_type.get(kind, column))
        yield (
            (
                f"INSERT INTO {table} SELECT {', '.join(values)} FROM seed_{table} t"
                f" JOIN copies ON t.{key} = copies.{key} ORDER BY copies.new_number, t.rowid"
            ),
            f"CREATE TEMP TABLE seed_{table} AS FROM {table} SEMI JOIN seeds USING ({key})",
        )


def multiply(seeds, start):
    """Copies the first `seeds` runs until there are `RUNS`, at even intervals from `start` until now."""
    step = (datetime.now(UTC) - start).total_seconds() / RUNS
    while True:
        # Opened anew, as that decides how the file keeps large documents.
        with open_store(TENANT) as store, store.reading() as db:
            ((stored,),) = db.execute("SELECT count(*) FROM runs").fetchall()
            if stored >= RUNS:
                return
            db.execute(f"CREATE TEMP TABLE seeds AS FROM runs WHERE run_number <= {seeds}")
            statements = list(_copying_statements(db))
            for _, keeping_seeds in statements:
                db.execute(keeping_seeds)
            for first in range(stored, min(stored + 10 * RUNS_AT_ONCE, RUNS), RUNS_AT_ONCE):
                db.execute(
                    "CREATE OR REPLACE TEMP TABLE copies AS"
                    " SELECT run_id, run_number, md5(n::VARCHAR) AS new_id,"
                    " nextval('run_numbers') AS new_number, nextval('end_numbers') AS new_end,"
                    f" n // {seeds} AS round, {time_literal(start)} + to_seconds(n * {step}) AS moment,"
                    " moment - created_at AS later FROM ("
                    f" FROM range({first}, {min(first + RUNS_AT_ONCE, RUNS)}) r(n)"
                    f" JOIN seeds ON run_number = n % {seeds} + 1 ORDER BY n)"
                )
                with transaction(db):
                    for copying, _ in statements:
                        db.execute(copying)
            set_counter(db, "last_end_gathered", db.execute("SELECT max(end_number) FROM runs").fetchone()[0])


def fill(folder):
    """Returns the ids of the runs of every kind and status, by name."""
    start = datetime.now(UTC) - timedelta(DAYS)
    with open_store(TENANT) as store:
        seeds = len(busy_tenant.fill(store, start, CALLS_OF_RECEIPTS)) + DEMO_PREVIEWS
        for _ in range(DEMO_PREVIEWS):
            add_preview(store, start)
    with (
        running_stack(settings.home()) as stack,
        stack.client(stack.key(TENANT, "admin")) as api,
        chdir(folder),
    ):
        ids = make_runs(stack, TENANT, api, receipt_with_effects())
    multiply(seeds, start)
    with open_store(TENANT) as store:
        publish(store)  # or the server would do so while it is measured
    return ids


def time_pages(ids):
    """The time of each address's first answer, by the section of the dashboard that it belongs to."""
    times = defaultdict(dict)
    with running_stack(settings.home()) as stack, visitor(stack) as reader:
        sign_in(reader, stack.key(TENANT, "read"))
        reader.get("/loads").raise_for_status()  # Reporting opens the database.
        starts = ["/", *(f"/runs/{run_id}" for run_id in ids.values())]
        for visit in crawl(reader, starts, TYPED, filters=2, of_each_kind=2):
            answers = [*visit.response.history, visit.response.raise_for_status()]
            is_run = visit.response.url.path.startswith("/runs/")
            name = f"runs of {visit.section}" if is_run else visit.response.url.path
            name = "downloads" if not visit.shapes else "/".join(name.split("/")[:2])
            times[name][visit.address] = sum(answer.elapsed.total_seconds() for answer in answers)
    return times


def measure(folder):
    ids = fill(folder)
    with open_store(TENANT) as store, store.reading() as db:
        for table in ("runs", "actions", "findings", "stored_decisions"):
            yield Figure(f"rows of {table}", db.execute(f"SELECT count(*) FROM {table}").fetchone()[0], "")
    yield Figure("the database", settings.database_path(TENANT).stat().st_size / 1e6, "MB")
    for name, times in sorted(time_pages(ids).items()):
        yield Figure(f"{name}: p50 of {len(times)} addresses", percentile(times.values(), 0.5) * 1000, "ms")
        slowest = max(times, key=times.get)
        yield from against_baseline(f"  {slowest}", times[slowest], at_most=7.5)
