"""The schema of the project file: which records it may hold, and what it calls them and their fields.

The names in quotes are in users' files, so they never change. Classes and attributes may be renamed freely.
A new kind of step takes one more row, and a new field one more name under `optional`.
"""

from dataclasses import dataclass
from functools import cached_property

from tensorstudio.data import strokes
from tensorstudio.data.between import FillBetween
from tensorstudio.data.dataset import Dataset
from tensorstudio.data.dust import MarkDust
from tensorstudio.data.metrics import Scores
from tensorstudio.data.noise_found import NoiseFound
from tensorstudio.data.outliers import MarkOutliers
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.data.result import Factorization, Report, Result
from tensorstudio.inspection.annotations import Annotations
from tensorstudio.inspection.overlays import Overlay
from tensorstudio.inspection.regions import NamedRegion
from tensorstudio.inspection.rulers import Ruler
from tensorstudio.project.work import Project, Recipe, Scene, Trial


@dataclass(frozen=True)
class RecordType:
    """How one dataclass is stored. A field is "name", or "name=attribute" if the class calls it otherwise.

    Attributes
    ----------
    name : str
        The record's "type" in the file.
    cls : type
        The dataclass. Its annotations say what each field may hold.
    fields : str
        The fields that are always written, in order, with spaces between them.
    optional : str
        Fields that are left out while they have their defaults, so that earlier releases can still open a
        project that does not use them.
    unstored : str
        The attributes that are never written.
    """

    name: str
    cls: type
    fields: str = ""
    optional: str = ""
    unstored: str = ""

    @cached_property
    def attributes(self) -> dict[str, str]:
        """The class's attribute for each name in the file."""
        entries = (entry.split("=") for entry in f"{self.fields} {self.optional}".split())
        return {names[0]: names[-1] for names in entries}


SCHEMA = [
    RecordType("Project", Project, "scene recipe trials truth_hidden", optional="annotations"),
    RecordType("Scene", Scene, "data damage clean path load_options true_ranks true_method"),
    RecordType("Recipe", Recipe, "method settings denoise seed"),
    RecordType("Trial", Trial, "scene result scores"),
    RecordType("Dataset", Dataset, "values kind affine fps name axes bits metadata depth"),
    RecordType("Scores", Scores, "psnr ssim rrse held_out"),
    RecordType(
        "Result",
        Result,
        "data method settings denoise seed noise_sigma noise removed filled ranks reports factorizations "
        "seconds finished std",
        optional="converged limited gross_errors textured",
        unstored="uncertainty",
    ),
    RecordType(
        "Report",
        Report,
        "iteration progress block blocks noise_precision lower_bound fit noise_shape ranks starting_ranks "
        "strengths components update mode evidence group_ranks change",
        optional="precisions limited",
    ),
    RecordType(
        "Factorization",
        Factorization,
        "model factors core offset block start shape",
        "variances covariances precisions published full_covariance",
    ),
    RecordType("NoiseFound", NoiseFound, "traits sigmas"),
    # What is laid over the data
    RecordType("Annotations", Annotations, "regions rulers overlays"),
    RecordType("NamedRegion", NamedRegion, "name colour corner shape packed shown"),
    RecordType("Ruler", Ruler, "start end"),
    RecordType(
        "Overlay", Overlay, "data role names opacity colours threshold top smooth outline volume shown"
    ),
    # The steps of damage
    RecordType("RandomGaps", RandomGaps, "pattern share seed"),
    RecordType("RandomNoise", RandomNoise, "kind level seed"),
    RecordType("MarkOutliers", MarkOutliers),
    RecordType("MarkDust", MarkDust, "sensitivity"),
    RecordType("Stroke", strokes.Stroke, "span axes points radii erase"),
    RecordType("NoiseStroke", strokes.NoiseStroke, "span axes points radii erase kind sigma seed"),
    RecordType("SourceStroke", strokes.SourceStroke, "span axes points radii erase"),
    RecordType("Lasso", strokes.Lasso, "span axes points erase"),
    RecordType("FillBetween", FillBetween, "span axis axes marks"),
    RecordType("Box", strokes.Box, "span erase"),
    RecordType("WholeSlice", strokes.WholeSlice, "span erase"),
    RecordType("Clear", strokes.Clear, "span erase"),
    RecordType("Invert", strokes.Invert, "span"),
    RecordType("Grow", strokes.Grow, "span axes"),
    RecordType("Shrink", strokes.Shrink, "span axes"),
    RecordType("SelectColour", strokes.SelectColour, "span at tolerance touching erase"),
    RecordType("ImportedMask", strokes.ImportedMask, "shape packed"),
    RecordType("RegionOfInterest", strokes.RegionOfInterest, "mask"),
    RecordType("RecordedGaps", strokes.RecordedGaps, "pattern share seed mask"),
]
