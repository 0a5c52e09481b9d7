"""The evaluation process."""

from remit.bus.stages import relay
from remit.bus.worker import Worker
from remit.evaluation.stage import evaluate
from remit.evaluation.stored_calls import reevaluate
from remit_schemas.messages import CallChunk, PackedChunks, ScenarioBatch


async def serve(nats_url: str) -> None:
    worker = Worker("evaluation", nats_url)
    handle = relay(ScenarioBatch, evaluate)
    worker.consume("preview", handle)
    worker.consume("preview-large", handle)
    worker.consume("reevaluation", relay(PackedChunks | CallChunk, reevaluate))
    await worker.run()
