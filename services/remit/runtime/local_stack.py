"""The stack for a command that needs workers: the one that runs, or one that lives as long as the command."""

import subprocess
import time
from contextlib import ExitStack

from remit import settings
from remit.errors import UnavailableError
from remit.runtime.local_broker import REMIT, end_with_parent, is_locked, running_broker_url, try_lock

# Held by the command whose stack runs.
_LOCK = "command.lock"


def needs_own_stack() -> bool:
    """Whether no stack runs, or only one that ends with another command."""
    return not settings.nats_url() and (is_locked(_LOCK) or not running_broker_url())


class LocalStack:
    def __init__(self) -> None:
        self._own = ExitStack()
        self.is_temporary = needs_own_stack()

    def broker_url(self) -> str | None:
        """None while the user's own `remit up` is away, as another stack would keep it from starting."""
        while not (url := running_broker_url()) and self.is_temporary:
            self.close()
            if lock := try_lock(_LOCK):
                self._own.enter_context(lock)
                return self._start()
            time.sleep(0.05)
        return url

    def close(self) -> None:
        self._own.close()

    def _start(self) -> str:
        log_path = settings.home() / "stack.log"
        with log_path.open("wb") as log:
            # A session of its own keeps Ctrl-C from the stack, which the command may need to end its run.
            stack = subprocess.Popen(
                [*REMIT, "up", "--port", "0", "--no-link"],
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
                preexec_fn=end_with_parent,  # it takes no lock
            )
        self._own.enter_context(stack)
        self._own.callback(stack.terminate)
        if not (stack.stdout and stack.stdout.readline()):
            self.close()  # Another `remit up` may have come first, and serves as well.
        if url := running_broker_url():
            return url
        last_line = log_path.read_text(errors="replace").strip().rpartition("\n")[2]
        raise UnavailableError(f"`remit up` did not start: {last_line.removeprefix('error: ')}")
