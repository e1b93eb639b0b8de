import pytest


@pytest.fixture(autouse=True)
def private_run_folder(monkeypatch, tmp_path_factory):
    """A program that a test runs with no recorder must not meet the machine's daemon."""
    monkeypatch.setenv("SPUR_RUNDIR", str(tmp_path_factory.getbasetemp() / "run"))
