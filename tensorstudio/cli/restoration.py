"""One file restored from the shell: load, damage, run, save."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tensorstudio.cli.destinations import FileJob
from tensorstudio.data.damage import Damaged, apply_damage
from tensorstudio.data.dataset import Mask
from tensorstudio.data.metrics import score
from tensorstudio.data.result import Result
from tensorstudio.errors import InputError
from tensorstudio.files import check_destination, load, load_mask, save
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import METHODS, Ability
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.exports.factors import save_factors
from tensorstudio.project.storage.archive import is_project, load_project
from tensorstudio.project.work import Recipe, Scene, Trial, needs_denoising

Driver = Callable[[Run, tuple[float, float]], Result]  # Ends a run, given its part of the whole progress.


@dataclass(frozen=True, kw_only=True)
class Restoration:
    """What to do to each file. What is None comes from the file, if that is a project, or is the default."""

    method: str | None
    settings: Mapping[str, Any]
    denoise: bool | None
    seed: int | None
    damage: DamagePlan
    mask: Path | None
    roi: Path | None
    load_options: Mapping[str, Any]
    overwrite: bool

    def carry_out(self, job: FileJob, drive: Driver) -> Trial:
        """Restore one file whole, and save all that `job` asks for."""
        scene, saved = self._opened(job.source)
        for each, path in job.noise_files.items():
            each.check(path, scene.data, self.overwrite)
        check_destination(job.result, scene.data, self.overwrite)
        damaged = apply_damage(scene.data, scene.damage)
        needed = needs_denoising(scene, damaged)
        recipe = self.recipe(saved)
        steps = self.damage.steps(scene.data, recipe.seed)
        damaged = self.masked(damaged, lambda path: load_mask(path, scene.data)).after(steps)
        denoise = self.damage.denoises(damaged, self.denoise, bool(self.mask))
        if saved and self.denoise is None and not self.damage.noise:
            # As in the window, the saved choice holds until new damage changes what is called for.
            denoise = needs_denoising(replace(scene, damage=scene.damage + steps), damaged, bool(self.mask))
            denoise = saved.denoise if denoise == needed else denoise
        self.check_denoises(denoise, bool(job.noise_files))
        run = replace(recipe, denoise=denoise).start(damaged)
        if job.factors and not run.method.can(Ability.FACTORS):
            models = ", ".join(row.name for row in METHODS.values() if row.can(Ability.FACTORS))
            raise InputError(f"{run.method.name} has no factors to export. Choose one of {models}.")
        result = drive(run, (0, 1))
        if job.factors:  # First, so that a result on disk means that the file is done.
            save_factors(job.factors, result, self.overwrite)
        for each, path in job.noise_files.items():
            each.save(path, damaged, result, self.overwrite)
        save(job.result, result, self.overwrite)
        clean = scene.clean or self.damage.is_random
        return Trial(scene=scene, result=result, scores=score(scene.data, result.values) if clean else None)

    def masked(self, damaged: Damaged, read: Callable[[Path], Mask]) -> Damaged:
        """Add the gaps of --mask and the region of --roi, whose files `read` loads."""
        if self.mask:
            damaged = damaged.with_missing(damaged.missing | read(self.mask))
        return replace(damaged, roi=read(self.roi)) if self.roi else damaged

    def check_denoises(self, denoise: bool, saves_noise: bool = False) -> None:
        """Refuse flags that mean nothing if only gaps are filled."""
        if not denoise and (self.roi or saves_noise):
            raise InputError(
                "This run only fills gaps, but --roi, --save-noise and --save-residual are for removing "
                "noise. Add --denoise, or leave them out."
            )

    def recipe(self, saved: Recipe | None = None) -> Recipe:
        """Return the method, its settings and the seed. A project's settings go with its own method only."""
        base = saved or Recipe(method="auto")
        base = base.with_method(self.method or base.method)
        seed = base.seed if self.seed is None else self.seed
        return replace(base, settings={**base.settings, **self.settings}, seed=seed)

    def _opened(self, source: Path) -> tuple[Scene, Recipe | None]:
        if not is_project(source):
            return Scene(data=load(source, **self.load_options)), None
        if self.load_options:
            raise InputError(f"--{next(iter(self.load_options))} does not apply to {source}. Leave it out.")
        project = load_project(source)
        return project.scene, project.recipe
