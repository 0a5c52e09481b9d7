"""The reconciliation process. It signs receipts if REMIT_SIGNING_KEY names a key."""

from functools import partial

from remit import settings
from remit.bus.stages import relay
from remit.bus.worker import Worker
from remit.reconciliation.keys import read_signer
from remit.reconciliation.stage import reconcile
from remit_schemas.messages import ValidReconciliation


async def serve(nats_url: str) -> None:
    key_path = settings.signing_key_path()
    signer = read_signer(key_path) if key_path else None
    worker = Worker("reconciliation", nats_url)
    worker.consume("reconciliation", relay(ValidReconciliation, partial(reconcile, signer=signer)))
    await worker.run()
