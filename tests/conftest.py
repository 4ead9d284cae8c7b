import os

import pytest
from hypothesis import settings

from tensorstudio.methods.table import LOADED

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _forget_loaded_methods():
    yield
    LOADED.clear()
