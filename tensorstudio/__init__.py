"""Restore pictures, video and MRI with Bayesian tensor models."""

from tensorstudio.data.dataset import Dataset
from tensorstudio.data.result import Report, Result
from tensorstudio.errors import InputError
from tensorstudio.files import load, save
from tensorstudio.methods.run import Run, restore

__version__ = "0.1.0"
__all__ = ["Dataset", "InputError", "Report", "Result", "Run", "load", "restore", "save"]
