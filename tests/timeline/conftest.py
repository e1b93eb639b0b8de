import pytest

from importer import convert
from support.events import write


@pytest.fixture(params=["fxt", "json"])
def form(request):
    return request.param


@pytest.fixture
def show(form, tmp_path):
    """A function from events to their timeline, in each of the formats."""
    def show_events(events, *arguments, **options):
        return convert(tmp_path / f"out.{form}", write(tmp_path / "in", events, **options),
                       *arguments)
    return show_events
