"""The commands' client of the HTTP API."""

import gc
import weakref

from remit.runtime.api import server_api


def test_a_request_is_freed_without_the_collector(stack, tenant, monkeypatch):
    """The collector runs rarely, so a load would keep every part that it has sent."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    sent = []
    with server_api(stack.url, stack.key(tenant)) as api:
        api.client.event_hooks["request"].append(lambda request: sent.append(weakref.ref(request)))
        gc.disable()
        try:
            assert api.caller().tenant == tenant
            assert [request() for request in sent] == [None]
        finally:
            gc.enable()
