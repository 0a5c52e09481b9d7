"""The reporting process: it stores and publishes results, answers queries, and sends out chunks."""

from functools import partial

from remit import settings
from remit.bus.connection import Bus
from remit.bus.worker import Worker
from remit.reporting.service.abandoned_loads import keep_ending_loads
from remit.reporting.service.answering import Answering
from remit.reporting.service.catching_up import CatchingUp
from remit.reporting.service.chores import cancel_spawned
from remit.reporting.service.downloads import Downloads
from remit.reporting.service.notices import Notices
from remit.reporting.service.pack_events import PackEvents
from remit.reporting.service.publishing import Publishing
from remit.reporting.service.recorder import Recorder
from remit.reporting.service.tenants import Tenants
from remit_schemas import subjects
from remit_schemas.analytics import export_subject


async def serve(nats_url: str) -> None:
    worker, tenants = Worker("reporting", nats_url), Tenants()
    bus = await worker.connect()

    def stored() -> list[str]:
        return list(filter(worker.serves, settings.stored_tenants()))

    notices, catching_up, publishing = Notices(tenants), CatchingUp(bus, tenants), Publishing(tenants)
    recorder, downloads = Recorder(tenants, notices, catching_up), Downloads(tenants)
    pack_events = PackEvents(bus, tenants, stored)
    # What a crash left undone must not wait for the tenant's next job.
    unsettled = [tenant for tenant in stored() if not tenants.is_settled(tenant)]
    for tenant in set(stored()).difference(unsettled):
        publishing.watch(tenant)

    async def visit_unsettled(_: Bus) -> None:
        await catching_up.after_restart(unsettled)

    for lane in ("preview", "preview-large", "reconciliation", "reevaluation", "load"):
        worker.consume(lane, recorder.record)
    worker.answer(subjects.query("*"), Answering(tenants, notices, catching_up).answer)
    worker.answer(export_subject("*"), downloads.answer)
    worker.answer(subjects.packs_changed("*"), pack_events.answer)
    worker.in_background(visit_unsettled)
    worker.in_background(pack_events.keep_up)
    worker.in_background(publishing.keep_up)
    worker.in_background(downloads.drop_abandoned)
    worker.in_background(partial(keep_ending_loads, tenants))
    worker.in_background(tenants.close_idle)
    try:
        await worker.run()
    finally:
        await cancel_spawned()
        await tenants.close()
