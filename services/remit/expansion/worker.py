"""The expansion process."""

import msgspec

from remit.bus.aside import on_body
from remit.bus.delivery import Delivery
from remit.bus.stages import decode_message, relay, send_results
from remit.bus.topology import Envelope, envelope
from remit.bus.worker import Worker
from remit.expansion import manifests  # noqa: F401  # so that no preview waits for it to load
from remit.expansion.pack_proofs import prove_packs
from remit.expansion.replay import history_query
from remit.expansion.settings import receipt_calls_query
from remit.expansion.stage import expand
from remit_schemas.history import PastCalls, SettingsCalls
from remit_schemas.messages import PacksToProve, PreviewPlan, ScenarioBatch, ValidPreview
from remit_schemas.queries import HistoryQuery, ReceiptCallsQuery

_PREVIEWS = msgspec.json.Decoder(ValidPreview)
_HISTORY: msgspec.json.Decoder[PastCalls | None] = msgspec.json.Decoder(PastCalls | None)
_RECORDED: msgspec.json.Decoder[SettingsCalls | None] = msgspec.json.Decoder(SettingsCalls | None)


async def serve(nats_url: str) -> None:
    worker = Worker("expansion", nats_url)
    worker.consume("preview", _handle_preview)
    worker.consume("reevaluation", relay(PacksToProve, prove_packs))
    await worker.run()


async def _handle_preview(delivery: Delivery) -> None:
    bus, tenant, body = delivery.bus, delivery.run.tenant, await delivery.body()
    queries = await on_body(_queries, body, tenant)
    history, recorded = [await bus.ask(tenant, query) if query else None for query in queries]
    await send_results(delivery, ValidPreview, await on_body(_expand, body, history, recorded))


def _queries(body: bytes, tenant: str) -> tuple[HistoryQuery | None, ReceiptCallsQuery | None]:
    """What to ask reporting. Only bytes leave `on_body` cheaply, so `_expand` decodes the job again."""
    job = decode_message(body, tenant, _PREVIEWS)
    wanted = receipt_calls_query(job.settings, job.change, job.run.repository_id) if job.settings else None
    return history_query(job), wanted


def _expand(body: bytes, history: bytes | None, recorded: bytes | None) -> list[Envelope]:
    job = _PREVIEWS.decode(body)
    if history:
        job.history = _HISTORY.decode(history)
    if job.settings and recorded:
        job.settings.recorded = _RECORDED.decode(recorded)
    match messages := list(expand(job)):
        case [PreviewPlan() as plan, *others, ScenarioBatch() as last]:
            last.plan = plan
            return [*map(envelope, others), envelope(last)]
    return [*map(envelope, messages)]
