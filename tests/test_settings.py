from dataclasses import dataclass

import numpy as np
import pytest

from tensorstudio import InputError
from tensorstudio.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class Example(Settings):
    ranks: int | tuple[int, ...] | None = setting(tuple, None, "Ranks", "", minimum=1)
    share: float = setting(float, 0.5, "Share", "", maximum=1)
    effort: str = setting(str, "fast", "Effort", "", choices=("fast", "best"))
    smooth: bool = setting(bool, True, "Smooth", "")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("ranks", bad) for bad in (0, 2.5, (), (3, 0), "3", True)],
        *[("share", bad) for bad in (-0.1, 1.1, float("nan"), None, "half")],
        ("effort", "quick"),
        ("smooth", 1),
        ("unknown", 1),
    ],
)
def test_a_bad_value_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        Example.build("example", {name: value})


def test_numpy_values_become_plain_and_defaults_are_left_out():
    settings = Example.build("example", {"ranks": np.array([3, 4]), "share": np.int64(1), "smooth": np.True_})
    assert repr(settings.changed()) == "{'ranks': (3, 4), 'share': 1.0}"
