"""The API in a command's own process, while the local broker restarts."""

import subprocess
import threading
from contextlib import ExitStack, contextmanager
from functools import partial

import pytest
import structlog

from remit.errors import NoAnswerError
from remit.runtime.local_broker import free_port, own_broker
from remit.web.in_process import local_api
from remit_schemas.bulk import PackVersion
from remit_schemas.runs import Page


@contextmanager
def broker_of_a_stack():
    with own_broker(free_port(0)) as broker, subprocess.Popen(broker.command) as process:
        try:
            broker.await_start(process)
            yield
        finally:
            process.kill()


@pytest.mark.slow
def test_a_command_finds_the_broker_on_its_new_port_and_starts_none_in_its_place(request):
    def restart():
        with broker_of_a_stack():
            is_done.wait()

    request.addfinalizer(partial(structlog.configure, **structlog.get_config()))
    is_done, restarter = threading.Event(), threading.Timer(0.2, restart)
    with ExitStack() as first:
        first.enter_context(broker_of_a_stack())
        with local_api("t", needs_results=False) as api:
            assert api.get("v1/packs", Page[PackVersion]).items == []
            first.close()
            with pytest.raises(NoAnswerError, match="`remit up` has stopped"):
                api.post("v1/packs/abcdef/activate", None, object, patience=0.3)
            restarter.start()
            try:
                assert api.get("v1/packs", Page[PackVersion]).items == []
            finally:
                is_done.set()
                restarter.join()
