"""Where `restore` puts each result. All of it is settled, and checked, before any work."""

import os
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from tensorstudio.errors import InputError
from tensorstudio.files import as_path, check_writable, expand_wildcards, stem_of
from tensorstudio.files.formats import FORMATS, format_of, result_suffix
from tensorstudio.project.exports.factors import FACTOR_FORMATS, factor_format
from tensorstudio.project.exports.noise import NOISE_MAP, RESIDUAL, NoiseFile
from tensorstudio.project.storage.archive import is_project


@dataclass(frozen=True)
class FileJob:
    """One input, and the files to be written for it."""

    source: Path
    result: Path
    factors: Path | None
    noise_files: dict[NoiseFile, Path]
    outliers: Path | None

    @property
    def outputs(self) -> list[Path]:
        """Every file to be written."""
        return [
            path for path in (self.result, self.factors, self.outliers, *self.noise_files.values()) if path
        ]


def plan_jobs(options: Namespace) -> list[FileJob]:
    """Return a job for each input that is to be done. Raise InputError if any destination is wrong."""
    sources = [as_path(each) for each in expand_wildcards(options.inputs)]
    output = as_path(options.output)
    if not options.output:  # As from a shell's variable that is not set.
        raise InputError("The name after -o is empty. Give a file or a folder.")
    to_folder = output.is_dir() or options.output.endswith(("/", os.sep)) or not output.suffix
    if not to_folder and len(sources) > 1 and format_of(output):
        raise InputError(f"{len(sources)} inputs cannot all go to {output}. Give a folder after -o.")
    to_folder = to_folder or len(sources) > 1
    if options.format and not to_folder:
        raise InputError(f"--format is for results in a folder; {output} has its own ending. Leave it out.")
    results = [output / name for name in _names(sources, options)] if to_folder else [output]
    jobs = [
        FileJob(
            source,
            result,
            _factors(options.factors, result),
            _noise_files(options, result, len(sources)),
            _beside(options.save_outliers, result, len(sources), "outliers", "gross errors"),
        )
        for source, result in zip(sources, results, strict=True)
    ]
    # Over the whole list, so that the parts of a job array agree.
    _refuse_clashes(jobs, [options.mask, options.roi, options.texture_source], in_place=not to_folder)
    part, parts = options.part
    jobs = jobs[part - 1 :: parts]
    if options.skip_existing:
        jobs = [job for job in jobs if not job.result.exists()]
    for job in jobs:
        _check(job, to_folder, options.overwrite)
    return jobs


def make_folder(folder: Path) -> None:
    """Make a folder and its parents, or raise InputError."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from error


def _names(sources: list[Path], options: Namespace) -> list[Path]:
    places = [Path(os.path.abspath(source)) for source in sources]  # noqa: PTH100 (links keep their own names)
    common = os.path.commonpath([place.parent for place in places]) if options.keep_folders else None
    names = []
    for place in places:
        stem = place.stem if is_project(place) else stem_of(place)
        if is_project(place) and not options.format:
            raise InputError(
                f"{place} does not say what its result is to be saved as. Add --format, such as png."
            )
        suffix = "." + options.format.lstrip(".") if options.format else result_suffix(place)
        names.append((place.parent.relative_to(common) if common else Path()) / (stem + suffix))
    return names


def _factors(asked: str | None, result: Path) -> Path | None:
    if asked in FACTOR_FORMATS:
        return result.with_name(f"{stem_of(result)}-factors.{asked}")
    if asked:
        factor_format(asked)
    return as_path(asked) if asked else None


def _beside(asked: str | None, result: Path, inputs: int, name: str, title: str) -> Path | None:
    """Return the file that --save-`name` asks for. A bare ending puts it beside its result."""
    if asked is None:
        return None
    ending = "." + asked.lstrip(".")
    if any(ending.lower() in known.suffixes for known in FORMATS):
        return result.with_name(f"{stem_of(result)}-{name}{ending}")
    if inputs > 1:
        raise InputError(
            f"{inputs} inputs cannot all have their {title} in {asked}. "
            f"Give just an ending, such as --save-{name} tif, to put one beside each result."
        )
    return as_path(asked)


def _noise_files(options: Namespace, result: Path, inputs: int) -> dict[NoiseFile, Path]:
    files = {}
    for each, asked in ((NOISE_MAP, options.save_noise), (RESIDUAL, options.save_residual)):
        if not (path := _beside(asked, result, inputs, each.ending, each.title)):
            continue
        files[each] = path
        if not ((known := format_of(path)) and known.floats):
            raise InputError(
                f"Cannot save the {each.title} as {asked!r}: to keep its true values, "
                "end the name in one such as .tif, .nii.gz or .npy."
            )
    return files


def _refuse_clashes(jobs: list[FileJob], masks: list[Path | None], in_place: bool) -> None:
    """Even with --overwrite, an input is replaced only `in_place`: where -o gives its very name."""

    def place(path: Path) -> str:
        return os.path.realpath(path).casefold()  # Many disks do not tell upper case from lower.

    inputs = {place(path) for path in [*(job.source for job in jobs), *masks] if path}
    taken: dict[str, FileJob] = {}
    for job in jobs:
        for path in job.outputs:
            if other := taken.get(place(path)):
                raise InputError(
                    f"Two outputs, from {other.source} and {job.source}, would both be {path}. "
                    "Add --keep-folders, or give them different names."
                )
            own = in_place and path is job.result and place(path) == place(job.source)
            if place(path) in inputs and not own:
                raise InputError(
                    f"The result of {job.source} would replace the input {path}. Save elsewhere."
                )
            taken[place(path)] = job


def _check(job: FileJob, to_folder: bool, overwrite: bool) -> None:
    if not ((known := format_of(job.result)) and known.write):
        raise InputError(
            f"Cannot save {job.result}: its ending names no format that can be written. "
            "End it in one such as .png, .mp4, .nii.gz or .npy."
        )
    if to_folder:
        make_folder(job.result.parent)
    for path in job.outputs:
        if path.is_file() and not overwrite:
            skip = ", or --skip-existing to leave what is done" if to_folder else ""
            raise InputError(f"{path} already exists. Choose another name, or add --overwrite{skip}.")
        check_writable(path, overwrite)
