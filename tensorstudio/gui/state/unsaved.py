"""What closing would lose. Work that is in a saved result, or that a lesson set, needs no project file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tensorstudio.data.dataset import Dataset
from tensorstudio.methods.table import find_method
from tensorstudio.project.work import Project, Scene, Trial


def changes(work: Project, saved: Project) -> list[str]:
    """Name what differs from the project's file. To reveal the truth loses nothing."""
    differing = {
        _edits(work.scene): work.scene != saved.scene,
        "the runs": work.trials != saved.trials,
        "the regions and overlays": work.annotations != saved.annotations,
        "the settings": work.recipe != saved.recipe or work.truth_hidden > saved.truth_hidden,
    }
    return [name for name, differs in differing.items() if differs]


def losses(work: Project, opened: Project, spare: Sequence[Project]) -> list[str]:
    """Name what has been made since opening, but for the scenes and the runs that `spare` describes."""
    runs = sum(t not in opened.trials and not any(_is_run_of(t, each) for each in spare) for t in work.trials)
    made = {
        _edits(work.scene): all(work.scene != each.scene for each in (opened, *spare)),
        f"{runs} {'run' if runs == 1 else 'runs'}": runs > 0,
        "the regions and overlays": work.annotations != opened.annotations,
    }
    return [name for name, is_new in made.items() if is_new]


def work_behind(data: Dataset, trials: Sequence[Trial]) -> Iterator[Project]:
    """Yield the work that a file of this data holds.

    That is the run which made it, and those which were kept on the way there, with their drafts: earlier
    tries of the same method on the way to the same marks. A run with scores is no draft, but a finding.
    """
    yield Project(scene=Scene(data=data))
    for number, last in enumerate(trials):
        if last.result.data is data:
            drafts = (each for each in trials[:number] if _is_draft(each, last))
            yield from (Project(scene=each.scene, recipe=each.recipe) for each in (last, *drafts))
            yield from work_behind(last.scene.data, trials[:number])


def _is_draft(trial: Trial, of: Trial) -> bool:
    scene = trial.scene
    on_the_way = scene.data is of.scene.data and of.scene.damage[: len(scene.damage)] == scene.damage
    return on_the_way and trial.result.method == of.result.method and not (scene.clean or trial.scores)


def _is_run_of(trial: Trial, work: Project) -> bool:
    if trial.scene != work.scene:
        return False
    method = find_method(work.recipe.method, work.scene.data.kind)
    if method.is_outside:  # Its keywords may have been edited since, so they cannot be asked.
        return trial.recipe == work.recipe
    settings = method.solver.settings_type.build(method.name, work.recipe.settings).changed()
    return trial.recipe == replace(work.recipe, method=method.name, settings=settings)


def _edits(scene: Scene) -> str:
    return "the damage" if scene.clean else "the marks" if scene.damage else "the edits"
