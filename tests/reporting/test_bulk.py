"""Loads and re-evaluations in one store, with the other workers' stages called directly."""

import asyncio
import random
from collections import Counter
from functools import partial

import msgspec
import pytest
from msgspec.structs import replace
from structlog.testing import capture_logs

from remit.errors import UnavailableError
from remit.evaluation.stage import evaluate
from remit.evaluation.stored_calls import reevaluate
from remit.expansion.pack_proofs import prove_packs
from remit.expansion.stage import expand
from remit.ingest.stage import ingest
from remit.reporting.bulk import changes, chunks, reevaluation_tables
from remit.reporting.service.fan_out import FanOut
from remit.rules.evaluator import Evaluator
from remit.rules.pack import parse_pack
from remit.runtime.jobs import new_run
from remit_schemas import limits
from remit_schemas.bulk import CallFilter, LoadPart, Purge, RecordedCall
from remit_schemas.messages import CallsRecorded, PackedChunks, ValidReevaluation
from remit_schemas.preview import PackHashes
from remit_schemas.queries import PurgeQuery, RunQuery, SqlQuery
from tests.support import job, manifest, pack, source, tool

TOOLS = manifest(tool(properties={"n": {"maximum": 90}}), tool("free", None), agent_id="own")
OLD = pack(("args.n < 10", "approved"), ("args.n < 50", "review"))
NEW = pack(("agent_id == 'own' && args.n < 30", "approved"), ("context.trusted", "review"))
PACKS = [parse_pack(source("pack", rules)) for rules in (OLD, NEW)]


def rows(store, sql):
    return list(map(list, store.answer(SqlQuery(sql)).rows))


def load_parts(calls, size=1500):
    run, starts = new_run("load", "t"), range(0, len(calls), size)
    recorded = [
        RecordedCall(
            name, msgspec.Raw(msgspec.json.encode(args)), agent, msgspec.Raw(msgspec.json.encode(context)), 2
        )
        for name, args, agent, context in calls
    ]
    return [
        CallsRecorded(run, LoadPart("calls", None, index, len(starts), TOOLS, recorded[start : start + size]))
        for index, start in enumerate(starts)
    ]


def random_calls(count):
    rng = random.Random(1)
    return [
        (
            rng.choice(["pay", "pay", "pay", "free", "absent"]),
            {"n": rng.choice([rng.randrange(100), 1.0, "1", 10**30]), "odd": "'\"\\\0😀"},
            rng.choice([None, "own", "o'\"ther"]),
            rng.choice([{}, {"trusted": True}, {"trusted": False}]),
        )
        for _ in range(count)
    ]


def begin(store, only=None):
    run = new_run("reevaluation", "t")
    store.record(ValidReevaluation(run, *PACKS, PackHashes("old", "new"), only or CallFilter()))
    return run.id


def requests(store, run_id):
    with store.reading() as db:
        return chunks.read_chunks(db, *reevaluation_tables.outstanding(db, run_id))


def answer(request):
    return reevaluate(request) if isinstance(request, PackedChunks) else prove_packs(request)


def reevaluated(store, only=None):
    run_id = begin(store, only)
    for request in requests(store, run_id):
        store.record(answer(request))
    return store.answer(RunQuery(run_id)).reevaluation


def test_any_order_and_any_repeats_give_what_the_evaluator_says(store):
    calls, rng = random_calls(5000), random.Random(2)
    for part in rng.sample(load_parts(calls) * 2, 8):
        store.record(part)
    run_id = begin(store)
    for part in load_parts(calls[:10]):
        store.record(part)
    answers = [answer(request) for request in requests(store, run_id)]
    for message in rng.sample(answers * 2, 2 * len(answers)):
        store.record(message)

    old, new = (Evaluator(TOOLS, rules) for rules in PACKS)
    decided = Counter((old.decide(*call).decision, new.decide(*call).decision) for call in calls * 2)
    result = store.answer(RunQuery(run_id)).reevaluation
    assert {(t.before, t.after): t.count for t in result.transitions} == {
        k: n for k, n in decided.items() if k[0] != k[1]
    }
    assert (result.evaluated, result.skipped) == (10_000, 2 * sum(call[0] != "pay" for call in calls))
    for example in result.examples + result.witnesses:
        call = (example.tool_name, example.tool_args, example.agent_id, example.context)
        assert (old.decide(*call), new.decide(*call)) == (example.before, example.after)


def test_equal_counts_are_listed_by_agent_before_tool(store):
    [part] = load_parts([("pay", {"n": 1}, "b", {}), ("refund", {"n": 1}, "a", {})])
    store.record(replace(part, part=replace(part.part, manifest=manifest(tool("pay"), tool("refund")))))
    result = reevaluated(store)
    assert [row.key for row in result.by_tool] == [e.tool_name for e in result.examples] == ["refund", "pay"]


def test_a_load_that_is_incomplete_is_not_seen(store):
    first, last = load_parts(random_calls(3000))
    store.record(first)
    run_id = begin(store)
    assert rows(store, "SELECT count(*) FROM calls") == [[0]]
    store.record(last)
    for request in requests(store, run_id):
        store.record(answer(request))
    assert store.answer(RunQuery(run_id)).reevaluation.evaluated == 0


@pytest.mark.parametrize("is_prepared", [False, True])
def test_a_chunk_counts_once_in_whichever_messages_it_is_answered(store, is_prepared):
    for part in load_parts(random_calls(6100)):
        store.record(part)
    expected, run_id = reevaluated(store), begin(store)
    with store.reading() as db:
        plan, _ = reevaluation_tables.outstanding(db, run_id)
        groups = ([1], [1, 2], [2, 0], [3, 0], [reevaluation_tables.PROOFS_INDEX])
        one, two, three, four, proofs = (answer(*chunks.read_chunks(db, plan, group)) for group in groups)
        join = partial(changes.prepare, db) if is_prepared else changes.merged
        messages = (join([one]), join([two, three, two]), proofs, join([four]))
    statuses = [store.record(each) for each in messages]
    assert statuses == ["running", "running", "running", "complete"]
    result = store.answer(RunQuery(run_id)).reevaluation
    assert replace(result, run_id=expected.run_id, created_at=expected.created_at) == expected
    listed = (
        "SELECT * EXCLUDE (run_id, run_number) FROM decision_changes WHERE run_id = '{}' ORDER BY call_id"
    )
    assert rows(store, listed.format(run_id)) == rows(store, listed.format(expected.run_id))


def test_a_purge_keeps_the_changes_of_other_calls_and_no_name_of_its_own(store):
    [gone] = load_parts([("pay", {"n": 1}, agent, {}) for agent in ("gone", "both")])
    [kept] = load_parts([("pay", {"n": 2}, "both", {})])
    store.record(gone)
    store.record(kept)
    assert reevaluated(store).changed == 6
    store.answer(PurgeQuery(Purge(gone.run.id)))
    assert rows(store, "SELECT call_id, agent_id, occurrences FROM decision_changes") == [[2, "both", 2]]
    assert rows(store, "SELECT agent_id FROM change_kinds") == [["both"]]


def test_chunks_of_large_calls_fit_a_message(store):
    rng = random.Random(1)
    for part in load_parts([("pay", {"text": rng.randbytes(10_000).hex()}, None, {}) for _ in range(200)]):
        store.record(part)
    sizes = [len(msgspec.json.encode(request)) for request in requests(store, begin(store))]
    assert len(sizes) > 4 and max(sizes) < limits.INLINE_MESSAGE_BYTES


def test_each_distinct_scenario_of_previews_is_stored_once(store):
    def preview(*calls):
        rows = [{"tool_name": "free", "tool_args": arguments} for arguments in calls]
        plan, *batches = expand(
            ingest(new_run("preview", "t"), job([tool("free", None)], [tool("free", None)], calls=rows))
        )
        for message in (plan, *map(evaluate, batches)):
            store.record(message)
        store.gather_scenarios()

    preview({"a": 1, "b": 2}, {"b": 2, "a": 1})
    preview({"a": 1, "b": 2}, {"a": 1.0, "b": 2})
    stored = rows(store, "SELECT occurrences, last_seen > first_seen FROM calls ORDER BY call_id")
    assert (stored, rows(store, "SELECT count(*) FROM tool_definitions")) == ([[2, True], [1, False]], [[1]])


def test_a_purge_cancels_a_run_under_way_and_no_late_part_revives_the_load(store):
    [part] = load_parts(random_calls(10))
    store.record(part)
    run_id = begin(store)
    assert store.answer(PurgeQuery(Purge(part.run.id))).calls == 20
    assert (store.answer(RunQuery(run_id)).status, store.record(part)) == ("cancelled", "purged")
    assert store.answer(PurgeQuery(Purge(run_id))) is None


class Workers:
    """Stands for the bus, and answers each message from its `nth` copy on."""

    def __init__(self, store, run_id, nth=1):
        self.client, self.sent, self.announced = self, Counter(), []
        self._nth, self._fan_out = nth, FanOut(self, store, run_id)

    def run(self):
        with capture_logs():  # drawing a traceback takes seconds
            asyncio.run(asyncio.wait_for(self._fan_out.run(), 60))

    async def send(self, request):
        self.sent[key := tuple(request.calls)] += 1
        if self.sent[key] >= self._nth:
            assert self._fan_out.take(answer(request))

    async def publish(self, _, status):
        self.announced.append(status.decode())


@pytest.fixture
def run_id(store, monkeypatch):
    """A run that lacks only its chunks."""
    monkeypatch.setattr("remit.reporting.service.fan_out._POLL_SECONDS", 0.01)
    monkeypatch.setattr("remit.machine.cores", lambda: 4)  # so that two tasks read and store
    for part in load_parts(random_calls(3000)):
        store.record(part)
    proofs, *_ = requests(store, run_id := begin(store))
    store.record(answer(proofs))
    return run_id


def test_a_chunk_that_is_lost_is_sent_again(store, run_id, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_RESEND_SECONDS", 0.2)
    (workers := Workers(store, run_id, nth=2)).run()
    assert (store.answer(RunQuery(run_id)).status, workers.announced) == ("complete", ["complete"])
    assert min(workers.sent.values()) == 2


@pytest.mark.parametrize(("error", "status"), [(UnavailableError, "complete"), (ValueError, "failed")])
def test_answers_outlast_an_outage_but_not_a_fault(store, run_id, monkeypatch, error, status):
    errors, store_chunks = [error("no")] * 2 * limits.DELIVERY_ATTEMPTS, changes.store_chunks

    def failing(*arguments):
        store_chunks(*arguments)
        if errors:
            raise errors.pop()

    monkeypatch.setattr(changes, "store_chunks", failing)
    (workers := Workers(store, run_id)).run()
    assert (store.answer(RunQuery(run_id)).status, workers.announced) == (status, [status])
    assert set(workers.sent.values()) == {1}
