"""Fill the gaps in files, remove their noise, or both."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from time import perf_counter

from tensorstudio.cli import flags
from tensorstudio.cli.destinations import FileJob, plan_jobs
from tensorstudio.cli.long_video import LongVideo, can_stream
from tensorstudio.cli.restoration import Restoration
from tensorstudio.cli.terminal import DONE, FAILED, complain, drive, say
from tensorstudio.compare.tables import ranks_text
from tensorstudio.data.result import NOTHING_FILLED, Result, gaps_account, percent
from tensorstudio.errors import InputError, failure_text
from tensorstudio.files import as_path
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import METHODS
from tensorstudio.project.work import Trial
from tensorstudio.settings import flag_name

USAGE = "%(prog)s IN... -o OUT [options]"
_REMEDIES = {"noise_sigma": "give its level", "noise_patch": "point at a flat patch"}


def add_arguments(parser: ArgumentParser) -> None:
    add, seed = parser.add_argument, flags.number(int, "The seed")
    add("inputs", nargs="+", metavar="IN", help="a picture, video, scan, DICOM folder, array or project")
    add("-o", "--output", required=True, metavar="OUT", help="the result; for many inputs, a folder")
    add("--method", choices=["auto", *METHODS], metavar="M", help="one of those below (default: auto)")
    add("--mask", type=as_path, metavar="FILE", help="white or non-zero marks what is missing")
    add("--seed", type=seed, metavar="N", help="of the method and the random damage (default: 0)")
    add("--overwrite", action="store_true", help="replace files that exist")
    add("--factors", metavar="FILE", help="save a model's factors: an .npz or .mat file, or just npz or mat")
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
    task = _restoration(options)
    jobs = plan_jobs(options)
    failures = 0
    for number, job in enumerate(jobs, 1):
        title = f"{number}/{len(jobs)}  {job.source.name}" if len(jobs) > 1 else job.source.name
        try:
            say(f"{job.result}: {_restore(task, job, options.chunk, title)}")
        except Exception as error:
            failures += 1
            text = failure_text(error)
            complain(text if str(job.source) in text else f"{job.source}: {text}")
    if not jobs:
        say("Nothing is left to do.")
    elif failures and len(jobs) > 1:
        complain(f"{failures} of {len(jobs)} files failed.")
    return FAILED if failures else DONE


def _restoration(options: Namespace) -> Restoration:
    settings = flags.given_settings(options)
    if options.method in METHODS:
        METHODS[options.method].solver.settings_type.build(options.method, settings)
    for mask in (options.mask, options.roi):
        if mask and not mask.exists():
            raise InputError(f"Cannot open the mask {mask}: there is no such file. Check the name.")
    same = {key: getattr(options, key) for key in ("method", "denoise", "seed", "mask", "roi", "overwrite")}
    damage, load_options = flags.damage_plan(options), flags.load_options(options)
    return Restoration(settings=settings, damage=damage, load_options=load_options, **same)


def _restore(task: Restoration, job: FileJob, chunk: int | None, title: str) -> str:
    around: list[str] = []

    def with_bar(run: Run, span: tuple[float, float]) -> Result:
        around[:] = _left_around(run)
        return drive(run, f"{title}  {run.method.title}", span)

    if chunk != 0 and not job.factors and can_stream(task, job.source, job.result):
        video, begun = LongVideo(task, job.source, chunk), perf_counter()
        if video.frames > video.chunk:
            if job.noise_files or task.settings.get("noise_patch"):
                raise InputError(
                    "--save-noise, --save-residual and --noise-patch need all the frames at once, and this "
                    f"video is taken {video.chunk} at a time. Add --chunk 0, or choose fewer with --frames."
                )
            video.restore(job.result, with_bar)
            parts = [f"{video.frames} frames", f"{video.chunk} at a time"]
            if video.filled:
                parts.append(gaps_account(video.filled, video.size))
            if denoised := video.denoised:
                parts.append(denoised.noise_account)
            elif not video.filled:
                parts.append(NOTHING_FILLED)
            return ", ".join([*parts, f"{perf_counter() - begun:.1f} s"]) + _advice(denoised)
    elif chunk:
        raise InputError(
            "--chunk works from a video file to a video file, with no factors and no array as the mask. "
            "Leave it out."
        )
    trial = task.carry_out(job, with_bar)
    return _account(trial, around) + _advice(trial.result)


def _left_around(run: Run) -> list[str]:
    problem = run.problem
    if problem.outside is None or problem.kind != "volume":
        return []
    return [f"left the NaN around the scan ({percent(float(problem.outside.mean()))})"]


def _advice(result: Result | None) -> str:
    """Name the flags of this method that can make it remove more."""
    if not (result and result.removed_little):
        return ""
    known = METHODS[result.method].solver.settings_type.described()
    remedies = [f"{words} with {flag_name(name)}" for name, words in _REMEDIES.items() if name in known]
    remedies.append("or mark the subject with --roi" if remedies else "mark the subject with --roi")
    return f". If you see noise, {', '.join(remedies)}."


def _account(trial: Trial, around: list[str]) -> str:
    result, scores = trial.result, trial.scores
    parts = [result.method, result.account, *around]
    if scores:
        parts.append(f"PSNR {scores.psnr:.2f} dB")
        parts += [] if scores.ssim is None else [f"SSIM {scores.ssim:.4f}"]
        parts.append(f"RRSE {scores.rrse:.4f}")
    if result.ranks:
        parts.append(f"rank {ranks_text(result.ranks)}")
    return ", ".join([*parts, f"{result.seconds:.1f} s"])


def _part(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise ArgumentTypeError(f"{text!r} is no part: give K/N with K from 1 to N, such as 3/10")
    return int(found[1]), int(found[2])
