"""Runs of every kind, recorded by the real stages."""

import json
import shutil
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import duckdb
import msgspec
from msgspec.structs import replace

from remit import settings
from remit.evaluation.stage import evaluate
from remit.evaluation.stored_calls import reevaluate
from remit.expansion.pack_proofs import prove_packs
from remit.expansion.stage import expand
from remit.formats.concerns import Concerns
from remit.ingest.stage import ingest
from remit.reconciliation.accepting import accept
from remit.reconciliation.stage import reconcile
from remit.reporting.analytics.export import open_export
from remit.reporting.analytics.schema import TABLES
from remit.reporting.bulk import chunks, reevaluation_tables
from remit.rules.pack import pack_hash, parse_pack
from remit.runtime.examples import example, example_job, example_reconciliation
from remit.runtime.jobs import new_run
from remit_schemas.bulk import CallFilter, LoadPart, PackEvent, RecordedCall, Sighting
from remit_schemas.messages import CallsRecorded, PackedChunks, ValidReconciliation, ValidReevaluation
from remit_schemas.preview import PackHashes
from remit_schemas.queries import Accepted, AcceptQuery, RunQuery
from tests.support import write

TENANT = "acme"


@cache
def _preview():
    plan, *batches = expand(ingest(new_run("preview", TENANT), example_job()))
    return [plan, *map(evaluate, batches)]


def preview_messages(created_at=None):
    run = replace(new_run("preview", TENANT), created_at=created_at or datetime.now(UTC))
    return [replace(message, run=run) for message in _preview()]


def record(store, messages):
    statuses = [store.record(message) for message in messages]
    assert statuses[-1] == "complete"
    return messages[0].run.id


def add_preview(store, created_at=None):
    return record(store, preview_messages(created_at))


def add_receipt(store):
    text = example("run.overreaching.jsonl").text.replace("grep -rn", "frobnicate -rn")
    job = example_reconciliation(str(write("run.jsonl", text).absolute()), ".github/workflows/ci.yml")
    return record(store, [reconcile(ValidReconciliation(new_run("reconciliation", TENANT), job), None)])


def add_acceptance(store, run_id):
    receipt = store.answer(RunQuery(run_id)).receipt
    who = {"by": "Lead", "identified_by": "flag", "reason": "Asked for", "at": receipt.issued_at}
    accepted = accept(receipt, Concerns.of(receipt).calls[:1], [], **who)
    assert store.answer(AcceptQuery(run_id, Accepted.of(accepted))) == "saved"


def load_messages(reason="late"):
    run, manifest = new_run("load", TENANT), json.loads(example("manifest.base.json").text)
    arguments = (msgspec.json.encode({"amount": amount, "reason": reason}) for amount in (200, 300))
    seen = [Sighting(f"call_{line}", run.created_at, "chat", line) for line in (1, 2, 3)]
    calls = [
        RecordedCall("issue_refund", msgspec.Raw(text), None, msgspec.Raw(b"{}"), 3, sightings=seen)
        for text in arguments
    ]
    parts = (LoadPart("calls.jsonl", "shop", index, 2, manifest, [call]) for index, call in enumerate(calls))
    return [CallsRecorded(run, part) for part in parts]


def add_reevaluation(store):
    base, head = (parse_pack(example(f"rules.{side}.yaml")) for side in ("base", "head"))
    run, hashes = new_run("reevaluation", TENANT), PackHashes(pack_hash(base), pack_hash(head))
    store.record(ValidReevaluation(run, base, head, hashes, CallFilter()))
    with store.reading() as db:
        work = chunks.read_chunks(db, *reevaluation_tables.outstanding(db, run.id))
    return record(store, [reevaluate(m) if isinstance(m, PackedChunks) else prove_packs(m) for m in work])


def add_activation(store):
    now = datetime.now(UTC)
    store.store_pack_events([PackEvent(str(now), now, "activate", "sha256:1", "a.yaml", "key:1", None, True)])


def add_every_kind(store):
    add_activation(store)
    add_preview(store)
    add_acceptance(store, add_receipt(store))
    record(store, load_messages())
    add_reevaluation(store)


def open_catalog():
    return duckdb.connect(settings.analytics_path(TENANT), read_only=True)


def exported(store, since=None):
    with open_export(store, since) as source, Path("export.duckdb").open("wb") as target:
        shutil.copyfileobj(source, target)
    return duckdb.connect("export.duckdb", read_only=True)


def contents(db, tables=TABLES):
    return {table: db.execute(f"FROM {table} ORDER BY ALL").fetchall() for table in tables}


def stored(store, tables=TABLES):
    with store.reading() as db:
        return contents(db, tables)
