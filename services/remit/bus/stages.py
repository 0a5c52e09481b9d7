"""Running a stage on a delivery. Decoding its input and encoding its output stay off the event loop too."""

from collections.abc import Callable, Iterable
from types import UnionType
from typing import TypeVar, get_args

import msgspec
import structlog

from remit.bus.aside import on_body
from remit.bus.delivery import Delivery, Handler, UnusableMessageError
from remit.bus.topology import Envelope, envelope
from remit_schemas.messages import RunMessage

log = structlog.get_logger()

Message = TypeVar("Message", bound=RunMessage)


def decode_message(body: bytes, tenant: str, decoder: msgspec.json.Decoder[Message]) -> Message:
    return checked_message(lambda: decoder.decode(body), tenant)


def checked_message(decode: Callable[[], Message], tenant: str) -> Message:
    try:
        message = decode()
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UnusableMessageError(f"the message cannot be decoded: {error}") from None
    if message.run.tenant != tenant:
        raise UnusableMessageError("its body names another tenant than its subject", ends_run=False)
    return message


async def send_results(
    delivery: Delivery, input_type: type[RunMessage] | UnionType, results: Iterable[Envelope]
) -> None:
    sent = 0
    for result in results:
        await delivery.bus.publish(*result)
        sent += 1
    name = get_args(input_type)[0].__name__ if isinstance(input_type, UnionType) else input_type.__name__
    log.info("handled", message=name, sent=sent)


def relay(input_type: type[Message] | UnionType, stage: Callable[[Message], RunMessage]) -> Handler:
    """A handler that publishes what a stage returns. The stage must pickle, so it cannot be a lambda."""

    async def handle(delivery: Delivery) -> None:
        result = await on_body(_run_stage, await delivery.body(), delivery.run.tenant, input_type, stage)
        await send_results(delivery, input_type, [result])

    return handle


def _run_stage(
    body: bytes, tenant: str, input_type: type[Message] | UnionType, stage: Callable[[Message], RunMessage]
) -> Envelope:
    return envelope(stage(decode_message(body, tenant, msgspec.json.Decoder(input_type))))
