"""Fill the gaps in files, remove their noise, or both."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from tensorstudio.cli import flags
from tensorstudio.cli.destinations import FileJob, plan_jobs
from tensorstudio.cli.long_video import LongVideo, can_stream
from tensorstudio.cli.restoration import Restoration
from tensorstudio.cli.terminal import DONE, FAILED, complain, say, show_trace
from tensorstudio.errors import InputError, failure_text
from tensorstudio.files import as_path

USAGE = "%(prog)s IN... -o OUT [options]"


def add_arguments(parser: ArgumentParser) -> None:
    """Add the flags of `restore`."""
    add, seed = parser.add_argument, flags.number(int, "The seed")
    add("inputs", nargs="+", metavar="IN", help="a picture, video, scan, DICOM folder, array or project")
    add("-o", "--output", required=True, metavar="OUT", help="the result; for many inputs, a folder")
    add("--method", metavar="M", help="one of those below (default: auto)")
    add("--mask", type=as_path, metavar="FILE", help="white or non-zero marks what is missing")
    add(
        "--texture-source", type=as_path, metavar="FILE", help="take texture only from where this is non-zero"
    )
    add("--seed", type=seed, metavar="N", help="of the method and the random damage (default: 0)")
    add("--overwrite", action="store_true", help="replace files that exist")
    add("--factors", metavar="FILE", help="save a model's factors: an .npz or .mat file, or just npz or mat")
    about = "save a mask of the values that a model set aside as gross errors: a file, or just an ending"
    add("--save-outliers", metavar="FILE", help=about)
    flags.add_damage(parser, several=False)
    noise = parser.add_argument_group("removing noise (it is inferred, so none is needed)")
    add = noise.add_argument
    add("--roi", type=as_path, metavar="FILE", help="measure and remove noise only where this is non-zero")
    about = "a file, or just an ending such as tif, nii.gz or npy"
    add("--save-noise", metavar="FILE", help=f"save the map of σ: {about}")
    add("--save-residual", metavar="FILE", help=f"save the input minus the result: {about}")
    add = parser.add_argument_group("many files").add_argument
    add("--format", metavar="ENDING", help="of the results in the folder, such as png or nii.gz")
    add("--keep-folders", action="store_true", help="repeat the inputs' own folders inside OUT")
    add("--skip-existing", action="store_true", help="leave out the inputs whose results exist")
    add("--part", type=_part, default=(1, 1), metavar="K/N", help="do the Kth of N parts, for a job array")
    add = flags.add_load_options(parser).add_argument
    about = "frames of a video to restore at once; 0 for all (default: by their size)"
    add("--chunk", type=flags.number(int, "The count"), metavar="N", help=about)
    flags.add_settings(parser, noise)


def run(options: Namespace) -> int:
    """Carry out the command, and return its exit code."""
    task = Restoration(options)
    jobs, failures = plan_jobs(options), 0
    for number, job in enumerate(jobs, 1):
        title = f"{number}/{len(jobs)}  {job.source.name}" if len(jobs) > 1 else job.source.name
        try:
            say(f"{job.result}: {_restore(task, job, title)}")
        except Exception as error:
            failures += 1
            text = failure_text(error)
            show_trace(getattr(error, "trace", ""))
            complain(text if str(job.source) in text else f"{job.source}: {text}")
    if not jobs:
        say("Nothing is left to do.")
    elif failures and len(jobs) > 1:
        complain(f"{failures} of {len(jobs)} files failed.")
    return FAILED if failures else DONE


def _restore(task: Restoration, job: FileJob, title: str) -> str:
    if task.options.chunk != 0 and can_stream(task, job):
        if (video := LongVideo(task, job)).frames > video.chunk:
            return video.restore(title)
    elif task.options.chunk:
        raise InputError(
            "--chunk works from a video file to a video file, with no factors, no outliers to save and no "
            "array as the mask. Leave it out."
        )
    return task.carry_out(job, title)


def _part(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise ArgumentTypeError(f"{text!r} is no part: give K/N with K from 1 to N, such as 3/10")
    return int(found[1]), int(found[2])
