"""Bringing a project of format 1 up to date, with the very same damage and scores."""

import math
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from tensorstudio.data.damage import Step
from tensorstudio.data.dataset import Dataset, Mask
from tensorstudio.data.patterns import WORDS, on_every_plane, places, plane_shape
from tensorstudio.data.randomize import RandomGaps
from tensorstudio.data.strokes import ImportedMask, RecordedGaps
from tensorstudio.project.storage.encoding import records
from tensorstudio.project.work import Project, Scene


def upgrade_records(shared: list[Any]) -> None:
    """Change, in place, what must be right before the records are built."""
    for dataset in records(shared, "Dataset"):  # The value range was that of all the bits.
        dataset.setdefault("depth", dataset.get("bits"))
    for scene in records(shared, "Scene"):  # Any other path is from another system, or an unknown folder.
        if scene.get("path") and not Path(scene["path"]).is_absolute():
            scene["path"] = None


def upgraded(project: Project) -> Project:
    """Keep as masks the gaps that Pillow drew. Hide a synthetic tensor's truth, in case it was hidden."""

    @cache
    def step_now(step: Step, data: Dataset) -> Step:
        if isinstance(step, RandomGaps) and step.pattern in ("lines", "text"):
            return RecordedGaps(**asdict(step), mask=ImportedMask.of(_drawn_by_pillow(step, data)))
        return step

    @cache
    def scene_now(scene: Scene) -> Scene:
        return replace(scene, damage=tuple(step_now(step, scene.data) for step in scene.damage))

    return replace(
        project,
        scene=scene_now(project.scene),
        trials=tuple(replace(trial, scene=scene_now(trial.scene)) for trial in project.trials),
        truth_hidden=bool(project.scene.true_ranks),
    )


def _drawn_by_pillow(gaps: RandomGaps, data: Dataset) -> Mask:
    stream, shape = gaps.stream(), plane_shape(data)
    sheet, side = Image.new("1", (shape[1], shape[0])), min(shape)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(max(9, side // 11))
    for x, y in places(shape, gaps.share, stream, lambda: math.prod(shape) - sheet.histogram()[0]):
        if gaps.pattern == "text":
            draw.text((x, y), WORDS[stream.integer(0, len(WORDS))], 1, font, anchor="mm")
        else:
            angle, reach = stream.uniform(0, math.pi), stream.uniform(0.1, 0.4) * side
            dx, dy = reach * math.cos(angle), reach * math.sin(angle)
            draw.line((x - dx, y - dy, x + dx, y + dy), 1, stream.integer(1, 2 + min(side // 64, 8)))
    return on_every_plane(np.asarray(sheet), data, stream)
