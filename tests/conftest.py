import gc
import os
import signal
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from remit.github.api import GitHub
from tests.github.fake_github import REPOSITORY, TOKEN, FakeGitHub
from tests.stack import running_stack

pytest_plugins = ["tests.tiers"]

# By default, the collector would search the many objects of a test run again and again.
gc.set_threshold(50_000)
# A background job starts with Ctrl-C ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="rewrite tests/snapshots/expected")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test sees the developer's settings, data or Git configuration."""
    for name in list(os.environ):
        if name.startswith(("REMIT_", "GIT_", "GITHUB_", "ACTIONS_")) and name != "REMIT_CORPUS":
            monkeypatch.delenv(name)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("REMIT_HOME", str(tmp_path / "remit-home"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    # No test leaves this machine, and each new HTTP client would spend 60 ms on the trust store.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)


_CORPUS = os.environ.get("REMIT_CORPUS") and Path(os.environ["REMIT_CORPUS"]).resolve()


@pytest.fixture(scope="session")
def corpus():
    """The folder of public data that is not ours to redistribute."""
    return _CORPUS or pytest.skip("REMIT_CORPUS is not set")


@pytest.fixture(scope="session")
def examples(pytestconfig):
    """Gives the range of a seeded loop. The quick tier tries the first third of its examples."""
    return lambda count: range(count // 3 if pytestconfig.getoption("--quick") else count)


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("stack") / "home") as running:
        yield running


@pytest.fixture
def tenant():
    """A new name, which keeps a test apart from the others on the shared stack."""
    return f"t{uuid.uuid4().hex[:8]}"


@pytest.fixture
def github(request, tmp_path):
    """A fake GitHub. An indirect parameter gives the path of its API, as on an Enterprise server."""
    fake = FakeGitHub(tmp_path / "github", getattr(request, "param", ""))
    yield fake
    fake.close()


@pytest.fixture
def api(github, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with closing(GitHub(github.url, REPOSITORY, TOKEN)) as opened:
        yield opened


@pytest.fixture
def client(stack, tenant):
    with stack.client(stack.key(tenant)) as opened:
        yield opened
