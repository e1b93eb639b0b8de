import pytest

from rig import open_rig

rig = pytest.fixture(open_rig, name="rig")
