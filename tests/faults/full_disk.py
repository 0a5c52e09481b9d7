"""A disk that really fills: writes are refused clearly, nothing is lost, and work goes on by itself."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from nats.js.errors import APIError

from remit.bus.dead_letters import list_dead_letters
from remit.reporting.store import open_store
from remit.runtime.examples import example_job
from remit_schemas import limits
from remit_schemas.queries import RunsQuery
from tests.e2e.publishers import credential, publish
from tests.faults.brokers import can_sync
from tests.mixed_work import accepted, contents, in_catalog, mixed_jobs, prepared, undisturbed
from tests.pack_owner import TOOLS, Owner, limit_pack, lines, refund
from tests.stack import ended, eventually, files_containing, running_stack, submit
from tests.support import remit, remit_json, write

pytestmark = pytest.mark.slow
FOLDERS = {
    "broker": ["nats"],
    "tenants": ["tenants"],
    "both": ["nats", "tenants"],
    "analytics": ["analytics"],
}


def home_on(disk, part):
    """With `everything`, the stack's log and temporary files are on the disk too."""
    if part == "everything":
        return disk.root / "home", {"TMPDIR": str(disk.root)}
    for name in FOLDERS[part]:
        disk.serve(disk.root.parent / "home" / name)
    return disk.root.parent / "home", {}


def is_refused(response, disk_name):
    if response.is_success:
        return False
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (503, "disk_full"), error
    assert f"{disk_name} is full" in error["message"] or f"{disk_name} and of" in error["message"]
    return True


def assert_unharmed(stack, pids):
    eventually(stack.is_ready)
    assert stack.on_bus(lambda bus: list_dead_letters(bus, None)) == []
    # nats-server 2.9 gets stuck, and is started again.
    assert stack.pids() == pids | ({} if can_sync() else {"nats-server": stack.pids()["nats-server"]})


def preview_command():
    return "preview", "--head", write("tools.json", TOOLS), "--rules", write("rules.json", limit_pack(1))


def distinct_calls(count, word="call"):
    return (
        refund(n, context={"note": f"{word}-{random.Random(n).getrandbits(256):x}"}) for n in range(count)
    )


def test_a_job_in_hand_outlasts_a_full_disk(disk):
    """This one is quick, so `make test` runs it too."""
    with running_stack(*home_on(disk, "tenants")) as stack, stack.client(stack.key("acme")) as client:
        pids = stack.pids()
        with stack.paused("ingest"):
            run_id = submit(client, example_job(), wait=0).json()["run_id"]
            disk.fill()
        assert is_refused(stack.readiness(), "the tenants' folder")
        eventually(lambda: any("acme is full" in line.get("reason", "") for line in stack.logs()))
        eventually(lambda: is_refused(submit(client, example_job(), wait=0), "the tenants' folder"))
        disk.empty()
        assert ended(client, run_id)["status"] == "complete"
        assert_unharmed(stack, pids)


@pytest.mark.parametrize("part", ["broker", "tenants", "both", "analytics", "everything"])
def test_mixed_work_outlasts_a_disk_that_fills_again_and_again(disk, part):
    jobs, chance = list(mixed_jobs(6)), random.Random(1)
    home, settings = home_on(disk, part)
    with running_stack(home, settings) as stack, ThreadPoolExecutor(2) as pool:
        pids, expected = stack.pids(), undisturbed(stack, jobs, calls=3000)
        shaken, newcomer = prepared(stack, "shaken", calls=3000), Owner(stack, "newcomer")

        def fill_and_empty():
            for _ in range(10):
                time.sleep(chance.uniform(0.2, 2))
                with disk.full(leave=chance.choice([0, 0, 2**13, 2**17, 2**21])):
                    time.sleep(chance.uniform(0.5, 2))

        filling = pool.submit(fill_and_empty)
        loading, keys = pool.submit(newcomer.load, distinct_calls(20_000)), {}
        for number, job in enumerate(jobs):
            keys[accepted(shaken, *job, f"job-{number}")] = f"job-{number}"
            time.sleep(0.5)
        assert loading.result()["calls"] == 20_000
        filling.result()
        assert {shaken.ended(run_id)["status"] for run_id in keys} == {"complete"}
        assert contents(shaken, keys) == expected
        for table in ("decisions", "receipts", "decision_changes"):
            count = f"SELECT count(*) FROM {table}"
            eventually(lambda q=count: in_catalog(home, "shaken", q) == [tuple(shaken.sql(q)[0])])
        assert_unharmed(stack, pids)


@pytest.mark.parametrize(
    ("part", "name"), [("broker", "the broker's store"), ("tenants", "the tenants' folder")]
)
def test_new_work_is_refused_before_the_disk_is_full_and_reading_goes_on(disk, part, name):
    with running_stack(*home_on(disk, part)) as stack:
        owner, publisher = Owner(stack, "acme"), credential("acme", stack.env)
        owner.activate(100)
        owner.env["REMIT_WAIT_SECONDS"] = "1"
        run_id = submit(owner.client, example_job()).json()["run_id"]
        load = (
            "traces",
            "add",
            write("calls.jsonl", lines([refund(1)])),
            "--manifest",
            write("m.json", TOOLS),
        )
        save = (*preview_command(), "--save", "--tenant", "acme")
        with disk.full(leave=limits.DISK_RESERVE_BYTES - limits.MIB):
            assert is_refused(stack.readiness(), name)
            eventually(lambda: is_refused(submit(owner.client, example_job()), name))
            for command in (load, ("reevaluate", "--rules", write("pack.json", limit_pack(5)))):
                assert f"{name} is full" in owner.run(*command, status=2).stderr
            assert f"{name} is full" in remit(*save, env=stack.env, status=2).stderr
            with pytest.raises(APIError, match=f"{name} is full"):
                publish(publisher, "acme", {})
            assert owner.client.get(f"/v1/runs/{run_id}").json()["status"] == "complete"
        assert stack.is_ready()
        assert owner.json(*load)["calls"] == 1


def test_keys_and_packs_are_refused_by_a_full_broker(disk):
    with running_stack(*home_on(disk, "everything")) as stack:
        owner, pids, keys = Owner(stack, "acme"), stack.pids(), []
        push = {"name": "pack.json", "text": write("pack.json", limit_pack(1)).read_text()}
        with disk.full():
            # The last block of each of the broker's files has room for a few more.
            while (made := remit("keys", "create", "--tenant", "acme", env=stack.env, status=None)).stdout:
                keys.append(made.stdout.strip())
            assert (made.returncode, "the broker's store is full" in made.stderr) == (2, True), made.stderr
            for options in (["--tenant", "new"], ["--tenant", "acme", "--nats"]):
                disk.fill()  # A broker that starts again frees a little.
                assert " is full" in remit("keys", "create", *options, env=stack.env, status=2).stderr
            disk.fill()
            assert is_refused(owner.client.post("/v1/packs", json=push), "the broker's store")
        eventually(stack.is_ready)
        owner.activate(1)
        assert publish(credential("new", stack.env), "new", {})
        for key in (*keys, stack.key("new")):
            with stack.client(key) as client:
                assert submit(client, example_job()).json()["status"] == "complete"
        assert_unharmed(stack, pids)


@pytest.mark.parametrize("leave", [0, 2**21])
def test_a_purge_without_room_for_its_copy_ends_once_there_is_room(disk, leave):
    home, settings = home_on(disk, "everything")
    with running_stack(home, settings) as stack:
        owner, pids = Owner(stack, "acme"), stack.pids()
        owner.load(distinct_calls(50_000))
        purge = {"load_id": owner.load([refund(1, context={"note": "to-be-forgotten"})])["load_id"]}
        eventually(lambda: in_catalog(home, "acme", "SELECT count(*) FROM loads") == [(2,)])
        with disk.full(leave):
            answer = owner.client.post("/v1/purges", json=purge)
            assert is_refused(answer, "acme"), answer.text
            assert owner.sql("SELECT count(*) FROM calls")[0][0] in (50_000, 50_001)
        if "not yet erased" not in answer.text:
            assert owner.client.post("/v1/purges", json=purge).is_success
        eventually(lambda: not files_containing("to-be-forgotten", home / "tenants"))
        eventually(lambda: in_catalog(home, "acme", "SELECT count(*) FROM calls") == [(50_000,)])
        assert submit(owner.client, example_job()).json()["status"] == "complete"
        assert_unharmed(stack, pids)


def test_a_database_is_opened_again_after_a_failed_checkpoint(disk, monkeypatch):
    monkeypatch.setenv("REMIT_HOME", str(disk.root))
    store = open_store("acme")
    with store.reading() as db:
        db.execute("CREATE TABLE kept AS SELECT md5(range::VARCHAR) FROM range(20000)")
    with disk.full():
        with pytest.raises(Exception, match="acme is full"), store.reading() as db:
            db.execute("CHECKPOINT")
        assert store.answer(RunsQuery(limit=1)).items == []
        with pytest.raises(Exception, match="acme is full"):
            store.store_pack_events([])
    store.store_pack_events([])
    with store.reading() as db:
        assert db.execute("SELECT count(*) FROM kept").fetchall() == [(20000,)]
    store.close()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stack_that_starts_on_a_full_disk_goes_on_once_there_is_room(disk, stop):
    home, settings = home_on(disk, "everything")
    with running_stack(home, settings) as stack, stack.client(key := stack.key("acme", "admin")) as client:
        done = submit(client, example_job()).json()["run_id"]
        with stack.paused("evaluation"):
            waiting = [submit(client, example_job(), wait=0).json()["run_id"] for _ in range(10)]
            disk.fill()
            stack.process.send_signal(stop)
        stack.process.wait()
    disk.fill()
    with running_stack(home, settings) as stack, stack.client(key) as client:
        assert is_refused(stack.readiness(), "the broker's store")
        if can_sync():  # nats-server 2.9 gets stuck again and again
            eventually(lambda: client.get(f"/v1/runs/{done}").json().get("status") == "complete")
        disk.empty()
        eventually(stack.is_ready)
        assert {ended(client, run_id)["status"] for run_id in (done, *waiting)} == {"complete"}
        assert submit(client, example_job()).json()["status"] == "complete"


@pytest.mark.parametrize("leave", [0, 2**13, 2**15])
def test_commands_say_which_disk_is_full_and_leave_nothing_broken(disk, leave):
    preview, env = preview_command(), {"REMIT_HOME": disk.root / "home"}
    with disk.full(leave):
        assert " is full" in remit(*preview, "--save", env=env, status=2).stderr
    remit(*preview, "--save", env=env)
    saved = len(remit_json("runs", "list", env=env))
    with disk.full():
        assert " is full" in remit(*preview, "--save", env=env, status=2).stderr
        assert len(remit_json("runs", "list", env=env)) == saved
        assert " is full" in remit("export", disk.root / "all.duckdb", env=env, status=2).stderr
    remit(*preview, "--save", env=env)
    assert len(remit_json("runs", "list", env=env)) == saved + 1


def test_an_output_file_is_whole_or_as_it_was(disk):
    old = write(disk.root / "old.json", "{}")
    with disk.full():
        for path in (old, disk.root / "new.json"):
            refused = remit(*preview_command(), "--output", path, status=2)
            assert f"{path}: cannot be written (No space left on device)" in refused.stderr
        assert (old.read_text(), list(disk.root.glob("*.json"))) == ("{}", [old])


def test_a_load_names_the_temporary_folder_that_is_full(disk):
    calls = write("calls.jsonl", lines(distinct_calls(400_000)))
    with disk.full(leave=2**16):  # Python passes over a folder that has no room at all.
        load = ("traces", "add", calls, "--manifest", write("tools.json", TOOLS))
        refused = remit(*load, env={"TMPDIR": disk.root}, status=2, child=True)
    assert "set TMPDIR" in refused.stderr
