"""Every run that ends on the whole data becomes a trial of the document, and is scored if it can be."""

from functools import partial

from tensorstudio.data.metrics import score
from tensorstudio.data.result import Result
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.state.inference import Job
from tensorstudio.gui.state.tasks import Tasks
from tensorstudio.project.work import Trial


def record_trial(document: Document, tasks: Tasks, job: Job, result: Result) -> None:
    """Add a run to the document, unless it tried a box. An experiment's scores follow in the background."""
    if not job.box:
        document.set_trials((*document.trials, Trial(scene=job.scene, result=result)))
        if job.scene.clean:
            tasks.start(lambda: score(job.scene.data, result.values), partial(document.set_scores, result))
