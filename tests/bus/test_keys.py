import asyncio

from remit.bus.connection import connect
from remit.bus.keys import create_key, list_keys, revoke_key
from remit_schemas import subjects


def test_keys_are_listed_without_the_revoked_and_without_a_consumer(broker):
    async def run():
        async with connect(broker.url) as bus:
            assert await list_keys(bus) == []
            made = [await create_key(bus, tenant, "read") for tenant in ("acme", "globex", "initech")]
            await revoke_key(bus, made[1])
            assert [key.tenant for key in await list_keys(bus)] == ["acme", "initech"]
            # A listing through a consumer can end early, and leaves the consumer behind.
            assert (await bus.js.stream_info(f"KV_{subjects.KEYS_BUCKET}")).state.consumer_count == 0

    asyncio.run(run())
