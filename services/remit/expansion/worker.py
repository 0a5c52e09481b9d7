"""The expansion process."""

from collections.abc import Iterator
from typing import cast

import msgspec

from remit.bus.aside import on_body, read_body
from remit.bus.delivery import Delivery
from remit.bus.stages import checked_message, relay, send_results
from remit.bus.topology import Envelope, envelope
from remit.bus.worker import Worker
from remit.expansion import manifests  # noqa: F401  # so that no preview waits for it to load
from remit.expansion.pack_proofs import prove_packs
from remit.expansion.replay import history_query
from remit.expansion.settings import receipt_calls_query
from remit.expansion.stage import expand
from remit.formats import spools
from remit.formats.scratch import Body, Scratch, as_bytes
from remit_schemas.history import PastCalls, SettingsCalls
from remit_schemas.messages import PacksToProve, PreviewPlan, RunMessage, ScenarioBatch, ValidPreview
from remit_schemas.preview import Scenario
from remit_schemas.queries import HistoryQuery, ReceiptCallsQuery

_HISTORY: msgspec.json.Decoder[PastCalls | None] = msgspec.json.Decoder(PastCalls | None)
_RECORDED: msgspec.json.Decoder[SettingsCalls | None] = msgspec.json.Decoder(SettingsCalls | None)


async def serve(nats_url: str) -> None:
    worker = Worker("expansion", nats_url)
    worker.consume("preview", _handle_preview)
    worker.consume("reevaluation", relay(PacksToProve, prove_packs))
    await worker.run()


async def _handle_preview(delivery: Delivery) -> None:
    bus, tenant = delivery.bus, delivery.run.tenant
    body = await bus.load_long_body(tenant, delivery.message.data, delivery.headers)
    queries = await read_body(_queries, body, tenant)
    history, recorded = [await bus.ask(tenant, query) if query else None for query in queries]
    labels, bodies = await on_body(_expand, body, history, recorded)
    read = bodies.reader().read
    results = (Envelope(subject, read(size), headers) for subject, size, headers in labels)
    await send_results(delivery, ValidPreview, results)


def _decode(body: Body) -> ValidPreview:
    job, recorded = spools.decode(body, ValidPreview, "recorded", Scenario)
    job.recorded = recorded or job.recorded
    return job


def _queries(body: Body, tenant: str) -> tuple[HistoryQuery | None, ReceiptCallsQuery | None]:
    """What to ask reporting. Only bytes leave `on_body` cheaply, so `_expand` decodes the job again."""
    job = checked_message(lambda: _decode(body), tenant)
    wanted = receipt_calls_query(job.settings, job.change, job.run.repository_id) if job.settings else None
    return history_query(job), wanted


def _expand(
    body: Body, history: bytes | None, recorded: bytes | None
) -> tuple[list[tuple[str, int, dict[str, str]]], Scratch]:
    """The subject, size and headers of each message, and their bodies one after another."""
    job = _decode(body)
    if history:
        job.history = _HISTORY.decode(history)
    if job.settings and recorded:
        job.settings.recorded = _RECORDED.decode(recorded)
    labels, bodies = [], Scratch()
    for subject, data, headers in map(envelope, _plan_in_last_batch(expand(job))):
        bodies.write(as_bytes(data))
        labels.append((subject, len(data), headers))
    return labels, bodies


def _plan_in_last_batch(messages: Iterator[PreviewPlan | ScenarioBatch]) -> Iterator[RunMessage]:
    plan = cast(PreviewPlan, next(messages))
    if not plan.batches:
        yield plan
    for batch in cast(Iterator[ScenarioBatch], messages):
        batch.plan = plan if batch.index == plan.batches - 1 else None
        yield batch
