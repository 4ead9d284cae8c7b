"""Bringing a project of format 3 or earlier up to date, so that its runs of `btc` can still be repeated."""

import math
from dataclasses import replace
from typing import Any

from tensorstudio.numerics.tiles import side_within
from tensorstudio.project.work import Project, Trial


def upgraded(project: Project) -> Project:
    """Return the project with each such run told the sizes that were then the default, where they matter."""
    return replace(project, trials=tuple(map(_with_sizes, project.trials)))


def _with_sizes(trial: Trial) -> Trial:
    result, data, then = trial.result, trial.scene.data, dict[str, Any]()
    if result.method != "btc" or result.settings.get("published"):
        return trial
    if data.kind == "tensor" and result.limited and result.reports:
        then["max_rank"] = result.reports[0].starting_ranks
    elif data.kind in ("video", "volume") and (math.prod(data.shape) > 3e5 or max(data.shape) > 512):
        is_whole = math.prod(data.shape) <= 1.2e7 and max(data.shape) <= 512
        then["block_size"] = max(data.shape) if is_whole else min(160, side_within(data.shape, 2e6))
    return replace(trial, result=replace(result, settings=then | dict(result.settings))) if then else trial
