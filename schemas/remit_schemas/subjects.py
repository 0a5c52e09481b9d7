"""The names of NATS subjects, streams, buckets and headers."""

import re
from typing import Literal

WorkerName = Literal["ingest", "expansion", "evaluation", "reconciliation", "reporting"]

# A tenant's name is a subject token, part of bucket names and a folder name.
TENANT = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")

JOBS_STREAM = "REMIT_JOBS"
WORK_STREAM = "REMIT_WORK"
DEAD_STREAM = "REMIT_DEAD"
STREAM_SUBJECTS = {JOBS_STREAM: "remit.jobs.>", WORK_STREAM: "remit.work.>", DEAD_STREAM: "remit.dead.>"}
KEYS_BUCKET = "remit-keys"
REPOSITORIES_BUCKET = "remit-repositories"
SESSIONS_BUCKET = "remit-sessions"
ATTEMPTS_BUCKET = "remit-attempts"
ANY_ROOM = "remit.room"
METRICS = "remit.metrics"

SUBMISSION_KEY_HEADER = "Idempotency-Key"
OBJECT_HEADER = "Remit-Object"
RUN_HEADER = "Remit-Run"
REASON_HEADER = "Remit-Reason"
# Marks what a full disk has failed: as that header's value in an answer, and as an HTTP error's `code`.
DISK_FULL = "disk_full"
FIRST_ID_HEADER = "Remit-First-Id"
WAITING_HEADER = "Remit-Waiting"


def job(tenant: str, kind: str) -> str:
    return f"remit.jobs.{tenant}.{kind}"


def work(tenant: str, worker: WorkerName, lane: str) -> str:
    return f"remit.work.{tenant}.{worker}.{lane}"


def work_of(tenant: str) -> str:
    return f"remit.work.{tenant}.>"


def dead(subject: str) -> str:
    """The dead-letter subject for a message that could not be handled on `subject`."""
    _, family, tenant, rest = subject.split(".", 3)
    return f"remit.dead.{tenant}.{family}.{rest}"


def revived(dead_subject: str) -> str:
    """The inverse of `dead`."""
    _, _, tenant, family, rest = dead_subject.split(".", 4)
    return f"remit.{family}.{tenant}.{rest}"


def intake(tenant: str, key_id: str, kind: str) -> str:
    """The subject to which the broker routes what a publisher sends to `job(tenant, kind)`."""
    return f"remit.intake.{tenant}.{key_id}.{kind}"


def query(tenant: str) -> str:
    return f"remit.query.{tenant}"


def waiting(tenant: str, token: str) -> str:
    """The sender of a query with this token in its `WAITING_HEADER` listens here while it waits."""
    return f"remit.waiting.{tenant}.{token}"


def packs_changed(tenant: str) -> str:
    return f"remit.packs.{tenant}"


def ended(tenant: str, run_id: str) -> str:
    return f"remit.ended.{tenant}.{run_id}"


def ping(worker: WorkerName) -> str:
    return f"remit.ping.{worker}"


def room(tenant: str) -> str:
    """Reporting answers with nothing, or with the reason why its disk can take no new work."""
    return f"remit.room.{tenant}"


def puller(consumer: str) -> str:
    """A request on this subject is answered as long as some process reads from the consumer."""
    return f"remit.puller.{consumer}"


def tenant_of(subject: str) -> str:
    return subject.split(".")[2]


def payloads_bucket(tenant: str) -> str:
    return f"remit-payloads-{tenant}"


def claims_bucket(tenant: str) -> str:
    return f"remit-runs-{tenant}"


def pack_texts_bucket(tenant: str) -> str:
    return f"remit-texts-{tenant}"


def packs_bucket(tenant: str) -> str:
    return f"remit-packs-{tenant}"


def activations_bucket(tenant: str) -> str:
    return f"remit-activations-{tenant}"
