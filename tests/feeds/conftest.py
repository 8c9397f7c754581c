import pytest

from tests.support.sites import fence, serving


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    fence(monkeypatch)


@pytest.fixture
def site():
    with serving() as site:
        yield site
