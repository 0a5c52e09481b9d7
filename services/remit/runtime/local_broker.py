"""The local broker: the nats-server that belongs to the data folder."""

import ctypes
import fcntl
import json
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from remit import settings
from remit.disk import full_disk, is_disk_full
from remit.errors import UnavailableError, usage_error

# -P: a `remit` folder in the current directory must not shadow the package.
REMIT = (sys.executable, "-P", "-m", "remit")
LOOPBACK = "127.0.0.1"
_PR_SET_PDEATHSIG = 1
_START_SECONDS, _STOP_SECONDS = 30, 10
_SYNCS_SINCE = (2, 10)
# nats-server connects a new account's imports only at its second reload.
_RELOADS = 2
_RELOADED = b"Reloaded server configuration"
_SIGNAL_SECONDS = 2
_CHANGE_SECONDS = 10
_CONFIGURATION = """\
# Rewritten at every start.
listen: "{host}:{port}"
log_file: {log}
# By default the store's limit follows the space that is free at the start, and stays until the next.
jetstream {{ store_dir: {store}, max_file_store: 1000TB{sync} }}
authorization {{ timeout: 10 }}
accounts {{
  REMIT {{
    jetstream: enabled
    users: [{{ user: remit, password: "{password}" }}]
    exports: [{{ service: "remit.intake.>" }}]
  }}
  include "{publishers}"
}}
"""


@dataclass(frozen=True)
class LocalBroker:
    url: str
    port: int
    command: list[str]

    def await_start(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if _is_listening(self.port):
                return
            time.sleep(0.01)
        raise UnavailableError(f"nats-server did not start; see {settings.broker_log_path()}")


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=1) as connection:
        return connection.recv(4) == b"INFO"
    return False


def free_port(preferred: int) -> int | None:
    """Returns `preferred` if nothing listens there. For 0, returns any free port."""
    with suppress(OSError), socket.create_server((LOOPBACK, preferred)) as probe:
        return int(probe.getsockname()[1])
    return None


def _lock(name: str, mode: int) -> IO[bytes] | None:
    """Returns the open file that holds the lock, or None. The system unlocks it if the process dies."""
    try:
        settings.home().mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (settings.home() / name).open("ab")
    except OSError as error:
        raise UnavailableError(
            f"{settings.home()} cannot be used ({error.strerror}); set REMIT_HOME"
        ) from None
    try:
        fcntl.flock(file, mode)
    except BlockingIOError:
        file.close()
        return None
    return file


def try_lock(name: str) -> IO[bytes] | None:
    return _lock(name, fcntl.LOCK_EX | fcntl.LOCK_NB)


def is_locked(name: str) -> bool:
    """Asking creates nothing."""
    try:
        with (settings.home() / name).open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _is_stack_running() -> bool:
    return is_locked("stack.lock")


def has_broker() -> bool:
    """Whether a broker is named, or has ever run on the data folder."""
    return bool(settings.nats_url()) or (settings.broker_store_path()).exists()


def end_with_parent() -> None:
    """For a child. Without it, `kill -9` of the parent would leave orphans that hold a port or a store."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def running_broker_url() -> str | None:
    """REMIT_NATS_URL, or the broker of a `remit up` that runs on this data folder."""
    if url := settings.nats_url():
        return url
    return settings.broker_url_path().read_text().strip() if _is_stack_running() else None


def is_local_broker(url: str) -> bool:
    path = settings.broker_url_path()
    return path.exists() and path.read_text().strip() == url


@contextmanager
def publishers_lock(url: str) -> Iterator[None]:
    """Commands change the local broker's publishers in turn, so none loses a key or meets a reload."""
    with (is_local_broker(url) and _lock("publishers.lock", fcntl.LOCK_EX)) or nullcontext():
        yield


def write_publishers(accounts: str) -> None:
    """A running `remit up` sees the new file, and has its broker read it."""
    _write_private(settings.publishers_path(), accounts)


@contextmanager
def own_broker(port: int | None) -> Iterator[LocalBroker]:
    """Takes the locks of a stack, and writes its broker's configuration. The caller starts the broker."""
    program = _program()
    # Wait for a command that started the broker briefly, but not for a stack.
    while not (held := try_lock("broker.lock")):
        if _is_stack_running():
            raise UnavailableError(
                f"`remit up` already runs on {settings.home()}; stop it, or set REMIT_HOME"
            )
        time.sleep(0.05)
    with held:
        broker = _configure(program, port)
        with _lock("stack.lock", fcntl.LOCK_EX) or held:
            yield broker


def _program() -> str:
    if program := shutil.which("nats-server"):
        return program
    raise UnavailableError(
        "nats-server is not on PATH; install it with `sudo apt-get install nats-server` (which puts it "
        "in /usr/sbin) or `brew install nats-server`, or see https://nats.io/download"
    )


def _configure(program: str, wanted_port: int | None) -> LocalBroker:
    """Port and password stay the same from start to start where they can, as publishers hold the URL."""
    home, url_path = settings.home(), settings.broker_url_path()
    earlier = urlsplit(url_path.read_text().strip() if url_path.exists() else "")
    port = free_port(wanted_port) if wanted_port else free_port(earlier.port or 0) or free_port(0)
    if port is None:
        raise UnavailableError(f"port {wanted_port} is in use; pass another `--nats-port`")
    password = earlier.password or secrets.token_hex(24)
    url = f"nats://remit:{password}@{LOOPBACK}:{port}"
    _keep_private(url_path, url + "\n")
    settings.publishers_path().touch(mode=0o600)
    paths = settings.broker_log_path(), settings.broker_store_path()
    log, store = (json.dumps(str(path), ensure_ascii=False) for path in paths)
    publishers = settings.publishers_path().name
    sync = ", sync_interval: always" if settings.nats_syncs() and _can_sync(program) else ""
    configuration = _CONFIGURATION.format(
        host=LOOPBACK, port=port, log=log, store=store, sync=sync, password=password, publishers=publishers
    )
    _keep_private(home / "nats.conf", configuration)
    return LocalBroker(url, port, [program, "--config", str(home / "nats.conf")])


def _can_sync(program: str) -> bool:
    """An older broker refuses to start with `sync_interval`."""
    printed = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    version = re.search(rb"(\d+)\.(\d+)", printed)
    return version is not None and (int(version[1]), int(version[2])) >= _SYNCS_SINCE


def _keep_private(path: Path, text: str) -> None:
    """Writes only a change, so that the broker can start on a full disk."""
    if not (path.exists() and path.read_bytes() == text.encode()):
        _write_private(path, text)


def _write_private(path: Path, text: str) -> None:
    """A full disk leaves the file as it was."""
    draft = path.with_suffix(".new")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave an empty file in its place
    except OSError as error:
        raise (full_disk(str(path)) if is_disk_full(error) else error) from None
    draft.replace(path)


@contextmanager
def any_broker() -> Iterator[str]:
    """The URL of the running broker, or else of the local one, which is started alone for the caller."""
    deadline = time.monotonic() + _START_SECONDS
    while not (url := settings.nats_url()):
        if url := running_broker_url():
            # A stack that is starting will listen soon, and one that is stopping will free the lock.
            if _is_listening(urlsplit(url).port or 0) or time.monotonic() > deadline:
                break
        elif (program := _program()) and (held := try_lock("broker.lock")):
            with held, _running(_configure(program, None)) as url:
                yield url
            return
        time.sleep(0.02)
    yield url


@contextmanager
def _running(broker: LocalBroker) -> Iterator[str]:
    with subprocess.Popen(broker.command, preexec_fn=end_with_parent) as process:  # it takes no lock
        try:
            broker.await_start(process)
            yield broker.url
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            process.kill()  # a full disk can leave nats-server 2.9 unable to stop


def service_broker_url() -> str:
    if url := running_broker_url():
        return url
    raise usage_error(f"set REMIT_NATS_URL to the broker's address, or start `remit up` on {settings.home()}")


def reload_broker(process: subprocess.Popen[bytes]) -> None:
    """Each signal waits for the one before, as two that arrive together count as one."""
    for _ in range(_RELOADS):
        since = log_position()
        process.send_signal(signal.SIGHUP)
        _await_logged(1, since, _SIGNAL_SECONDS)


def log_position() -> int:
    with suppress(OSError):
        return settings.broker_log_path().stat().st_size
    return 0


def await_reload(since: int) -> bool:
    """Whether a `reload_broker` that began after this position in the log has ended in time.

    A reload drops the logins and requests that are under way, so the command that caused it must wait.
    """
    return _await_logged(_RELOADS, since, _CHANGE_SECONDS)


def _await_logged(reloads: int, since: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError), settings.broker_log_path().open("rb") as log:
            log.seek(since)
            if log.read().count(_RELOADED) >= reloads:
                return True
        time.sleep(0.02)
    return False
