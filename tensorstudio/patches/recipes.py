"""The passes of the `nonlocal` denoiser. Consecutive ones model different modes of the group."""

from functools import partial

from tensorstudio.patches import Triple, filters
from tensorstudio.patches.passes import Pass
from tensorstudio.patches.search import Search

_FILTERS = {
    "low rank": filters.low_rank,
    "core": filters.shrink_core,
    "members": filters.mix_members,
    "pixels": filters.mix_pixels,
}

# Filter, patch, members, radius, step, channels together, feedback, caution.
_Row = tuple[str, Triple, int, Triple, Triple, int, float, float]
_RECIPES: dict[str, list[_Row]] = {
    "colour picture": [
        ("low rank", (1, 5, 5), 32, (0, 15, 15), (1, 4, 4), 3, 1, 1.28),
        ("core", (1, 5, 5), 8, (0, 15, 15), (1, 4, 4), 1, 1, 1),
        ("members", (1, 8, 8), 48, (0, 23, 23), (1, 7, 7), 1, 0.6, 1.2),
        ("pixels", (1, 4, 4), 96, (0, 7, 7), (1, 4, 4), 3, 0.35, 1.44),
    ],
    "picture": [
        ("low rank", (1, 7, 7), 32, (0, 15, 15), (1, 4, 4), 1, 1, 1.2),
        ("core", (1, 5, 5), 16, (0, 15, 15), (1, 3, 3), 1, 0.83, 1),
        ("members", (1, 8, 8), 48, (0, 7, 7), (1, 5, 5), 1, 0.5, 1),
        ("pixels", (1, 6, 6), 64, (0, 23, 23), (1, 5, 5), 1, 0.3, 1.7),
    ],
    "video": [
        ("low rank", (2, 4, 4), 32, (3, 7, 7), (2, 4, 4), 3, 1, 1.2),
        ("core", (2, 6, 6), 16, (3, 7, 7), (2, 5, 5), 1, 0.83, 1),
        ("members", (2, 8, 8), 48, (3, 7, 7), (2, 6, 6), 1, 0.5, 1),
    ],
    "volume": [
        ("low rank", (4, 4, 4), 32, (3, 3, 7), (4, 4, 4), 1, 1, 1.2),
        ("core", (4, 4, 4), 16, (6, 6, 6), (4, 4, 4), 1, 1, 1),
        ("members", (4, 4, 4), 64, (6, 6, 6), (4, 4, 4), 1, 0.86, 1.2),
        ("pixels", (4, 4, 4), 64, (4, 4, 4), (4, 4, 4), 1, 0.42, 1.8),
    ],
}
_SURVEYS = {
    "picture": Search((1, 8, 8), 32, (0, 15, 15), (1, 8, 8)),
    "video": Search((1, 8, 8), 32, (3, 7, 7), (3, 8, 8)),
    "volume": Search((4, 4, 4), 32, (4, 4, 4), (6, 6, 6)),
}


def recipe(family: str, channels: int, effort: str) -> list[Pass]:
    rows = _RECIPES["colour picture" if family == "picture" and channels > 1 else family]
    passes = [
        Pass(
            partial(_FILTERS[name], caution=caution), Search(patch, members, radius, step), together, feedback
        )
        for name, patch, members, radius, step, together, feedback, caution in rows
    ]
    return [*passes, Pass(filters.survey, _SURVEYS[family], applied=False)]
