"""One file restored from the shell: load, damage, run, save."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tensorstudio.cli import flags
from tensorstudio.cli.destinations import FileJob
from tensorstudio.cli.terminal import drive
from tensorstudio.comparing.entrants import method_of
from tensorstudio.comparing.tables import ranks_text
from tensorstudio.data.damage import Damaged, apply_damage
from tensorstudio.data.dataset import Kind, Mask
from tensorstudio.data.metrics import Scores, lead_score, score
from tensorstudio.data.result import Result, percent
from tensorstudio.errors import InputError
from tensorstudio.files import check_destination, format_of, load, load_mask, save, save_mask
from tensorstudio.files.format import endings
from tensorstudio.files.masks import mask_formats
from tensorstudio.methods.outside.loading import load_method
from tensorstudio.methods.table import METHODS, Ability, find_method
from tensorstudio.project.exports.factors import save_factors
from tensorstudio.project.storage.archive import is_project, load_project
from tensorstudio.project.work import Recipe, Scene, needs_denoising
from tensorstudio.settings import flag_name, value_of

_REMEDIES = {"noise_sigma": "give its level", "noise_patch": "point at a flat patch"}


class Restoration:
    """What the flags say to do to each file. A flag that is not given comes from the file, if a project."""

    def __init__(self, options: Namespace) -> None:
        self.options, self.settings = options, flags.given_settings(options)
        self.damage, self.load_options = flags.damage_plan(options), flags.load_options(options)
        self.masks: list[Path] = [
            path for path in (options.mask, options.roi, options.texture_source) if path
        ]
        _, self.method, own = method_of(options.method or "")
        if self.method in ("", "auto"):
            self.settings |= {name: value_of(text) for name, text in own.items()}
        else:
            method = load_method(self.method)
            self.settings |= method.solver.settings_type.read(own)
            method.solver.settings_type.build(method.short_name, self.settings)
            self.method = method.name
        for mask in self.masks:
            if not mask.exists():
                raise InputError(f"Cannot open the mask {mask}: there is no such file. Check the name.")

    def carry_out(self, job: FileJob, title: str) -> str:
        """Restore one file whole, save all that `job` asks for, and return the line to print."""
        options = self.options
        scene, saved = self._opened(job.source)
        for each, path in job.noise_files.items():
            each.check(path, scene.data, options.overwrite)
        if job.outliers and format_of(job.outliers) not in (formats := mask_formats(scene.data)):
            raise InputError(
                f"Cannot save the gross errors as {job.outliers}: end it in one of {endings(formats)}."
            )
        check_destination(job.result, scene.data, options.overwrite)
        damaged = apply_damage(scene.data, scene.damage)
        needed = needs_denoising(scene, damaged)
        recipe = self.recipe(saved)
        steps = self.damage.steps(scene.data, recipe.seed)
        damaged = self.masked(damaged, lambda path: load_mask(path, scene.data))
        findings = []
        for step in steps:
            before, damaged = damaged, step.apply(damaged)
            findings.append(step.account(before, damaged))
        denoise = self.damage.denoises(damaged, options.denoise, bool(options.mask))
        if saved and options.denoise is None and not self.damage.noise:
            # As in the window, the saved choice holds until new damage changes what is called for.
            whole = replace(scene, damage=scene.damage + steps)
            denoise = needs_denoising(whole, damaged, bool(options.mask))
            denoise = saved.denoise if denoise == needed else denoise
        self.check_denoises(denoise, bool(job.noise_files))
        run = replace(recipe, denoise=denoise).start(damaged)
        if (job.factors or job.outliers) and not run.method.can(Ability.FACTORS):
            models = ", ".join(row.name for row in METHODS.values() if row.can(Ability.FACTORS))
            lacked = "factors" if job.factors else "gross errors"
            raise InputError(f"{run.method.short_name} has no {lacked} to export. Choose one of {models}.")
        result = drive(run, f"{title}  {run.method.title}")
        if job.factors:  # First, so that a result on disk means that the file is done.
            save_factors(job.factors, result, options.overwrite)
        for each, path in job.noise_files.items():
            each.save(path, damaged, result, options.overwrite)
        if job.outliers:
            save_mask(job.outliers, result.outliers, scene.data, options.overwrite)
        save(job.result, result, options.overwrite)
        variant = run.method.variant(result.settings)
        name = run.method.short_name + (f" ({variant})" if variant else "")
        parts = [*filter(None, findings), name, result.account]
        if run.problem.outside is not None and run.problem.kind == "volume":
            parts.append(f"left the NaN around the scan ({percent(float(run.problem.outside.mean()))})")
        if scene.clean or self.damage.is_random:
            parts.append(_scores_text(score(scene.data, result.values), scene.data.kind))
        if result.ranks:
            parts.append(f"rank {ranks_text(result.ranks)}")
        return ", ".join([*parts, f"{result.seconds:.1f} s"]) + advice(result)

    def masked(self, damaged: Damaged, read: Callable[[Path], Mask]) -> Damaged:
        """Add the gaps of --mask and the regions of --roi and --texture-source, whose files `read` loads."""
        if self.options.mask:
            damaged = damaged.with_missing(damaged.missing | read(self.options.mask))
        if self.options.texture_source:
            damaged = replace(damaged, texture_source=read(self.options.texture_source))
        return replace(damaged, roi=read(self.options.roi)) if self.options.roi else damaged

    def check_denoises(self, denoise: bool, saves_noise: bool = False) -> None:
        """Refuse flags that mean nothing if only gaps are filled."""
        if not denoise and (self.options.roi or saves_noise):
            raise InputError(
                "This run only fills gaps, but --roi, --save-noise and --save-residual are for removing "
                "noise. Add --denoise, or leave them out."
            )

    def recipe(self, saved: Recipe | None = None) -> Recipe:
        """Return the method, its settings and the seed. A project's settings go with its own method only."""
        base = saved or Recipe(method="auto")
        base = base.with_method(self.method or base.method)
        seed = base.seed if self.options.seed is None else self.options.seed
        return replace(base, settings={**base.settings, **self.settings}, seed=seed)

    def _opened(self, source: Path) -> tuple[Scene, Recipe | None]:
        if not is_project(source):
            return Scene(data=load(source, **self.load_options)), None
        if self.load_options:
            raise InputError(f"--{next(iter(self.load_options))} does not apply to {source}. Leave it out.")
        project = load_project(source)
        return project.scene, project.recipe


def advice(result: Result) -> str:
    """If a run removed next to nothing, name the flags of its method that can make it remove more."""
    if not result.removed_little:
        return ""
    known = find_method(result.method, result.data.kind).solver.settings_type.described()
    remedies = [f"{words} with {flag_name(name)}" for name, words in _REMEDIES.items() if name in known]
    remedies.append("or mark the subject with --roi" if remedies else "mark the subject with --roi")
    return f". If you see noise, {', '.join(remedies)}."


def _scores_text(scores: Scores, kind: Kind) -> str:
    if lead_score(kind) == "rrse":
        return f"RRSE {scores.rrse:.4g}"
    ssim = "" if scores.ssim is None else f"SSIM {scores.ssim:.4f}, "
    return f"PSNR {scores.psnr:.2f} dB, {ssim}RRSE {scores.rrse:.4f}"
