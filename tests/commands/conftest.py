import pytest

from driving import Shell
from support.daemon import private_daemon, private_place


@pytest.fixture
def spur(tmp_path):
    with private_daemon(tmp_path) as daemon:
        yield Shell(daemon, tmp_path)


@pytest.fixture
def alone(tmp_path):
    """The same with no daemon yet."""
    with private_place(tmp_path) as place:
        yield Shell(place, tmp_path)
