from .comparing.comparison import Comparison as Comparison
from .comparing.comparison import load_comparison as load_comparison
from .comparing.experiment import compare as compare
from .data.damage import apply_damage as apply_damage
from .data.dataset import Dataset as Dataset
from .data.dust import MarkDust as MarkDust
from .data.metrics import score as score
from .data.outliers import MarkOutliers as MarkOutliers
from .data.randomize import RandomGaps as RandomGaps
from .data.randomize import RandomNoise as RandomNoise
from .data.result import Report as Report
from .data.result import Result as Result
from .errors import InputError as InputError
from .files import load as load
from .files import load_mask as load_mask
from .files import save as save
from .methods.run import Run as Run
from .methods.run import restore as restore
from .notebook.showing import show as show
from .project.exports.factors import save_factors as save_factors
from .project.handout import save_handout as save_handout
from .project.samples import sample as sample
from .project.storage.archive import load_project as load_project
from .project.storage.archive import save_project as save_project
from .project.work import Project as Project
from .project.work import Scene as Scene

__version__: str
