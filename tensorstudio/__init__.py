"""Restore pictures, video and MRI with Bayesian tensor models."""

from tensorstudio.data.damage import apply_damage
from tensorstudio.data.dataset import Dataset
from tensorstudio.data.metrics import score
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.data.result import Report, Result
from tensorstudio.errors import InputError
from tensorstudio.files import load, load_mask, save
from tensorstudio.methods.run import Run, restore
from tensorstudio.project.exports.factors import save_factors
from tensorstudio.project.samples import sample
from tensorstudio.project.storage.archive import load_project, save_project
from tensorstudio.project.work import Project, Scene

__version__ = "0.1.0"
__all__ = [
    "Dataset",
    "InputError",
    "MarkOutliers",
    "Project",
    "RandomGaps",
    "RandomNoise",
    "Report",
    "Result",
    "Run",
    "Scene",
    "apply_damage",
    "load",
    "load_mask",
    "load_project",
    "restore",
    "sample",
    "save",
    "save_factors",
    "save_project",
    "score",
]
