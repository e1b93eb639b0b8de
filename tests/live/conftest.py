import pytest

from support.daemon import private_daemon, private_place


@pytest.fixture
def daemon(tmp_path):
    with private_daemon(tmp_path) as running:
        yield running


@pytest.fixture
def place(tmp_path):
    with private_place(tmp_path) as empty:
        yield empty
