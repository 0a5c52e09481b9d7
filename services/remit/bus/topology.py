"""The streams and consumers, and which message goes where."""

import uuid
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, get_args

from nats.js import JetStreamContext, api
from nats.js.errors import NotFoundError

from remit import settings
from remit.bus.admission import tenant_share
from remit.bus.outages import with_retries
from remit.formats.scratch import Body
from remit.formats.spools import encode
from remit_schemas import messages, subjects
from remit_schemas.runs import RunKind
from remit_schemas.subjects import WorkerName

MESSAGE_ID_HEADER = api.Header.MSG_ID.value

# A preview's batches after the first have their own lane, so that small previews do not wait behind them.
Lane = RunKind | Literal["preview-large"]

_ReevaluationPart = (
    messages.CallChunk
    | messages.PackedChunks
    | messages.ChunkDecided
    | messages.PacksToProve
    | messages.PacksProved
)

_RECEIVER: dict[type[messages.RunMessage], WorkerName] = {
    messages.ValidPreview: "expansion",
    messages.ScenarioBatch: "evaluation",
    messages.PreviewPlan: "reporting",
    messages.DecisionBatch: "reporting",
    messages.ValidReconciliation: "reconciliation",
    messages.ReceiptIssued: "reporting",
    messages.ValidReevaluation: "reporting",
    messages.CallChunk: "evaluation",
    messages.PackedChunks: "evaluation",
    messages.ChunkDecided: "reporting",
    messages.PacksToProve: "expansion",
    messages.PacksProved: "reporting",
    messages.CallsRecorded: "reporting",
    messages.SpansReceived: "reporting",
    messages.RunQueued: "reporting",
    messages.RunEnded: "reporting",
}


@dataclass(frozen=True)
class Queue:
    """The durable consumer that a worker's replicas share for one lane. The tenant `*` means all tenants."""

    worker: WorkerName
    lane: Lane
    tenant: str = "*"

    @property
    def kind(self) -> RunKind:
        return "preview" if self.lane == "preview-large" else self.lane

    @property
    def name(self) -> str:
        return f"{self.worker}-{self.lane}" + ("" if self.tenant == "*" else f"_{self.tenant}")

    @property
    def stream(self) -> str:
        return subjects.JOBS_STREAM if self.worker == "ingest" else subjects.WORK_STREAM

    @property
    def subject(self) -> str:
        if self.worker == "ingest":
            return subjects.job(self.tenant, self.lane)
        return subjects.work(self.tenant, self.worker, self.lane)

    def holds(self, subject: str) -> bool:
        tokens = zip(self.subject.split("."), subject.split("."), strict=False)
        return all(wanted in ("*", token) for wanted, token in tokens)


def worker_and_lane(consumer: str) -> tuple[str, str] | None:
    """The worker and lane in a `Queue.name`. None for a consumer that is not ours."""
    worker, _, lane = consumer.partition("_")[0].partition("-")
    return (worker, lane) if worker in get_args(WorkerName) else None


def subject_of(message: messages.RunMessage) -> str:
    lane: Lane = message.run.kind
    if isinstance(message, messages.ScenarioBatch | messages.DecisionBatch) and message.index > 0:
        lane = "preview-large"
    return subjects.work(message.run.tenant, _RECEIVER[type(message)], lane)


def message_id(message: messages.RunMessage) -> str:
    """Lets the broker drop duplicates. That only saves work; correctness rests on reporting's ledger."""
    if isinstance(message, messages.CallsRecorded | _ReevaluationPart):
        return uuid.uuid4().hex  # These are sent again on purpose, when the first may be lost or purged.
    if isinstance(message, messages.SpansReceived):
        return uuid.uuid4().hex  # A day's batches share their run, and have no index.
    return f"{message.run.tenant}.{message.run.id}.{type(message).__name__}.{getattr(message, 'index', 0)}"


class Envelope(NamedTuple):
    """A message that is ready to publish."""

    subject: str
    body: Body
    headers: dict[str, str]


def envelope(message: messages.RunMessage) -> Envelope:
    headers = {MESSAGE_ID_HEADER: message_id(message), subjects.RUN_HEADER: message.run.id}
    return Envelope(subject_of(message), encode(message), headers)


def sent_key(headers: dict[str, str]) -> str | None:
    """A published job's idempotency key. The header's name may have any case, as over HTTP."""
    name = subjects.SUBMISSION_KEY_HEADER.lower()
    keys = (value for header, value in headers.items() if header.lower() == name and value)
    return headers.get(subjects.SUBMISSION_KEY_HEADER) or next(keys, None) or headers.get(MESSAGE_ID_HEADER)


def is_id_of(message_type: type[messages.RunMessage], identifier: str) -> bool:
    """Whether `message_id` made the identifier for a message of this type."""
    return f".{message_type.__name__}." in identifier


async def ensure_streams(js: JetStreamContext) -> None:
    """Creates what is missing, and leaves alone what an operator has tuned."""
    for name in subjects.STREAM_SUBJECTS:
        await with_retries(partial(_ensure_stream, js, name))


async def _ensure_stream(js: JetStreamContext, name: str) -> None:
    try:
        await js.stream_info(name)
    except NotFoundError:
        is_dead_letters = name == subjects.DEAD_STREAM
        await js.add_stream(
            name=name,
            subjects=[subjects.STREAM_SUBJECTS[name]],
            retention=api.RetentionPolicy.LIMITS if is_dead_letters else api.RetentionPolicy.WORK_QUEUE,
            discard=api.DiscardPolicy.NEW,
            storage=api.StorageType.FILE,
            num_replicas=settings.nats_replicas(),
        )


async def apply_job_limits(js: JetStreamContext) -> bool:
    """Sets the jobs stream's limits, so that the broker refuses jobs that race past `check_capacity`.

    Returns False, and changes nothing, if the jobs that are waiting would not fit lower limits.
    """
    stream = await js.stream_info(subjects.JOBS_STREAM)
    config, state = stream.config, stream.state
    total, share, size = settings.queue_messages(), tenant_share(), settings.queue_bytes()
    if (config.max_msgs, config.max_msgs_per_subject, config.max_bytes) == (total, share, size):
        return True
    is_raised = 0 < (config.max_msgs or 0) <= total and 0 < (config.max_bytes or 0) <= size
    # The broker would delete the oldest jobs to meet the new limits.
    if not is_raised and (state.messages > share or state.bytes > size):
        return False
    await js.update_stream(
        config, max_msgs=total, max_bytes=size, max_msgs_per_subject=share, discard_new_per_subject=True
    )
    return True
