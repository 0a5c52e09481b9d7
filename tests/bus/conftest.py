import subprocess

import pytest

from remit.runtime.local_broker import own_broker


class Broker:
    """A real nats-server that a test may kill and start again."""

    def __init__(self, local):
        self._local, self.url = local, local.url
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._local.command)
        self._local.await_start(self.process)

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def broker():
    with own_broker(None) as local:
        running = Broker(local)
        yield running
        running.kill()
