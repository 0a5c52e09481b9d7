"""The evaluation process."""

from remit.bus.stages import relay
from remit.bus.worker import Worker
from remit.evaluation.stage import evaluate, reevaluate
from remit_schemas.messages import CallChunk, ScenarioBatch


async def serve(nats_url: str) -> None:
    worker = Worker("evaluation", nats_url)
    handle = relay(ScenarioBatch, evaluate)
    worker.consume("preview", handle)
    worker.consume("preview-large", handle)
    worker.consume("reevaluation", relay(CallChunk, reevaluate))
    await worker.run()
