"""Finding a local broker that a full disk has stopped.

When a write fits only in part, nats-server 2.9.10 deadlocks on that stream. It still takes connections, and
ignores SIGTERM, so only a kill ends that. What it has acknowledged is in its files.
"""

import asyncio
import json
import subprocess
import time
from contextlib import suppress

import nats
import structlog
from nats.aio.client import Client

from remit.bus.connection import BROKER_ERRORS, ignore_error
from remit.bus.room import is_local_broker_full

log = structlog.get_logger()

# The pause between looks, and how long a look waits. A quota or a brief shortage does not show as one.
_WHILE_FULL, _OTHERWISE = (1, 4), (60, 30)


class BrokerWatch:
    def __init__(self, url: str) -> None:
        self._url, self._looked_at, self._was_full = url, time.monotonic(), False

    def kill_if_stuck(self, process: subprocess.Popen[bytes]) -> None:
        """Call it often. It blocks while the broker is stuck."""
        self._was_full |= is_local_broker_full()
        pause, seconds = _WHILE_FULL if self._was_full else _OTHERWISE
        if time.monotonic() - self._looked_at < pause:
            return
        with suppress(*BROKER_ERRORS):  # A broker that does not answer at all is starting, or is paused.
            self._was_full = is_local_broker_full()
            if asyncio.run(_is_stuck(self._url, seconds)):
                log.warning("killed, as a stream is stuck", child="nats-server")
                process.kill()
        self._looked_at = time.monotonic()


async def _is_stuck(url: str, seconds: float) -> bool:
    """Listing the streams reads the state of each."""
    client = await _connect(url)
    try:
        listed, total = 0, 1
        while listed < total:
            request = json.dumps({"offset": listed}).encode()
            page = json.loads((await client.request("$JS.API.STREAM.LIST", request, seconds)).data)
            listed, total = listed + len(page.get("streams") or [None]), page.get("total", 0)
    except TimeoutError:
        await (await _connect(url)).close()  # Only a new connection shows that the broker itself runs.
        return True
    finally:
        await client.close()
    return False


async def _connect(url: str) -> Client:
    return await nats.connect(
        url, allow_reconnect=False, max_reconnect_attempts=1, reconnect_time_wait=0, error_cb=ignore_error
    )
