import uuid
from contextlib import closing

import pytest

from remit.github.api import GitHub
from tests.e2e.github.fake_github import REPOSITORY, TOKEN, FakeGitHub
from tests.stack import running_stack


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with running_stack(tmp_path_factory.mktemp("stack") / "home") as running:
        yield running


@pytest.fixture
def tenant():
    return f"t{uuid.uuid4().hex[:8]}"


@pytest.fixture
def github(request, tmp_path):
    """With the path of its API as an indirect parameter."""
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
