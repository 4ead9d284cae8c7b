"""One file restored from the shell: load, damage, run, save."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from tensorstudio.data.damage import apply_damage
from tensorstudio.data.metrics import score
from tensorstudio.data.result import Result
from tensorstudio.errors import InputError
from tensorstudio.files import check_destination, load, load_mask, save
from tensorstudio.methods.run import Run
from tensorstudio.methods.table import Ability
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.project.exports.factors import save_factors
from tensorstudio.project.exports.noise import NoiseFile
from tensorstudio.project.storage.archive import is_project, load_project
from tensorstudio.project.work import Recipe, Scene, Trial, needs_denoising


class Driver(Protocol):
    def __call__(self, run: Run, span: tuple[float, float] = ..., /) -> Result:
        """Take a run to its end. `span` is its part of the whole job."""


@dataclass(frozen=True, kw_only=True)
class Restoration:
    """What to do to each file. What is None comes from the file, if that is a project, or is the default."""

    method: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    denoise: bool | None = None
    seed: int | None = None
    damage: DamagePlan = field(default_factory=DamagePlan)
    missing_seed: int | None = None
    noise_seed: int | None = None
    mask: Path | None = None
    roi: Path | None = None
    load_options: Mapping[str, Any] = field(default_factory=dict)
    overwrite: bool = False

    def carry_out(
        self,
        source: Path,
        destination: Path,
        factors: Path | None,
        noise_files: Mapping[NoiseFile, Path],
        drive: Driver,
    ) -> Trial:
        scene, saved = self._opened(source)
        for each, path in noise_files.items():
            each.check(path, scene.data, self.overwrite)
        check_destination(destination, scene.data, self.overwrite)
        damaged = apply_damage(scene.data, scene.damage)
        needed = needs_denoising(scene, damaged)
        if self.mask:
            damaged = damaged.with_missing(damaged.missing | load_mask(self.mask, scene.data))
        if self.roi:
            damaged = replace(damaged, roi=load_mask(self.roi, scene.data))
        recipe = self.recipe(saved)
        damaged = self.damage.apply(damaged, *self.seeds(recipe))
        denoise = self.damage.denoises(damaged, self.denoise, bool(self.mask))
        if saved and self.denoise is None and not self.damage.noise:
            # As in the window, the saved choice holds until new damage changes what is called for.
            whole = replace(scene, damage=scene.damage + self.damage.steps())
            denoise = needs_denoising(whole, damaged, bool(self.mask))
            denoise = saved.denoise if denoise == needed else denoise
        self.check_denoises(denoise, bool(noise_files))
        run = replace(recipe, denoise=denoise).start(damaged)
        if factors and not run.method.can(Ability.FACTORS):
            raise InputError(f"{run.method.name} has no factors to export. Choose bcpf, btc or btrd.")
        result = drive(run)
        if factors:  # First, so that a result on disk means that the file is done.
            save_factors(factors, result, self.overwrite)
        for each, path in noise_files.items():
            each.save(path, damaged, result, self.overwrite)
        save(destination, result, self.overwrite)
        clean = scene.clean or self.damage.is_random
        return Trial(scene=scene, result=result, scores=score(scene.data, result.values) if clean else None)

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
        method = self.method or base.method
        settings = {**(base.settings if method == base.method else {}), **self.settings}
        return Recipe(method=method, settings=settings, seed=base.seed if self.seed is None else self.seed)

    def seeds(self, recipe: Recipe) -> tuple[int, int]:
        """Return the seeds of the gaps and of the noise."""
        gaps, noise = (recipe.seed if seed is None else seed for seed in (self.missing_seed, self.noise_seed))
        return gaps, noise

    def _opened(self, source: Path) -> tuple[Scene, Recipe | None]:
        if not is_project(source):
            return Scene(data=load(source, **self.load_options)), None
        if self.load_options:
            raise InputError(f"--{next(iter(self.load_options))} does not apply to {source}. Leave it out.")
        project = load_project(source)
        return project.scene, project.recipe
