"""Many tenants' stores in one process."""

import asyncio
import shutil
import threading

import pytest

from remit import machine, settings
from remit.reporting.service import chores
from remit.reporting.service import tenants as tenants_module
from remit.reporting.service.settling import settled
from remit.reporting.service.tenants import Tenants
from remit.reporting.store import open_store
from remit_schemas import limits
from tests.reporting.analytics.samples import TENANT, load_messages, record


def test_a_slow_open_delays_no_other_tenant(store, monkeypatch):
    other_has_read = threading.Event()

    def open_slowly(name):
        if name == "slow":
            assert other_has_read.wait(30)
        return store

    async def run():
        tenants = Tenants()
        slow = asyncio.create_task(tenants.run("slow", lambda _: "slow"))
        await asyncio.sleep(0)
        await tenants.run("other", lambda _: other_has_read.set())
        return await slow

    monkeypatch.setattr(tenants_module, "open_store", open_slowly)
    assert asyncio.run(run()) == "slow"


def test_a_client_that_goes_while_the_store_opens_causes_no_second_opening(store, monkeypatch):
    openings, client_has_gone = [], threading.Event()

    def open_slowly(name):
        openings.append(name)
        assert client_has_gone.wait(30)
        return store

    async def run():
        tenants = Tenants()
        impatient = asyncio.create_task(tenants.run(TENANT, lambda _: None))
        await asyncio.sleep(0)
        impatient.cancel()
        await asyncio.sleep(0)
        client_has_gone.set()
        await tenants.run(TENANT, lambda _: None)
        return impatient.cancelled(), tenants.opened()

    monkeypatch.setattr(tenants_module, "open_store", open_slowly)
    assert asyncio.run(run()) == (True, [TENANT])
    assert openings == [TENANT]


@pytest.mark.parametrize(("most_stores", "memory"), [(1, 64 * limits.GIB), (16, 512 * limits.MIB)])
def test_idle_stores_beyond_the_limit_are_closed_and_stay_settled_until_they_change(
    store, empty_database, monkeypatch, most_stores, memory
):
    monkeypatch.setattr(limits, "IDLE_STORES", most_stores)
    monkeypatch.setattr(machine, "memory_bytes", lambda: memory)
    monkeypatch.setattr(tenants_module, "_RECENT_SECONDS", 0)
    store.close()
    settings.database_path("newer").parent.mkdir()
    shutil.copy(empty_database, settings.database_path("newer"))

    async def run():
        tenants = Tenants()
        await tenants.run(TENANT, lambda opened: record(opened, load_messages()))
        async with tenants.using(TENANT, is_chore=True):
            newer = await tenants.run("newer", lambda opened: opened)
            await tenants.close_if_idle(TENANT)
            assert tenants.opened() == [TENANT, "newer"]
        for name in tenants.opened():
            await tenants.close_if_idle(name)
        newer.close()
        return tenants.opened()

    assert asyncio.run(run()) == ["newer"]
    assert settled(TENANT) and settings.analytics_path(TENANT).exists()
    with open_store(TENANT) as by_a_command:
        record(by_a_command, load_messages())
    assert not settled(TENANT)


def test_slow_background_work_makes_room_for_more_but_not_without_end(monkeypatch):
    monkeypatch.setattr(chores, "_SLOT_SECONDS", 0)
    slots, started = chores.Slots(1), []

    async def work(number):
        async with slots.taken():
            started.append(number)
            await asyncio.Event().wait()

    async def run():
        tasks = [asyncio.create_task(work(number)) for number in range(10)]
        for _ in range(100):
            await asyncio.sleep(0)
        return tasks

    asyncio.run(run())
    assert started == [0, 1, 2, 3]
