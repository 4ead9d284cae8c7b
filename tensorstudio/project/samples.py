"""The bundled samples."""

from dataclasses import dataclass
from pathlib import Path

from tensorstudio.assets import RESOURCES
from tensorstudio.data.damage import Damage
from tensorstudio.data.dataset import Dataset, wrong
from tensorstudio.data.randomize import RandomGaps, RandomNoise
from tensorstudio.files import load
from tensorstudio.project.work import Scene


@dataclass(frozen=True)
class Sample:
    """A bundled file, with its title in the menu and the damage that the window opens it with."""

    title: str
    file: str
    damage: Damage

    @property
    def path(self) -> Path:
        """Where the file is installed."""
        return RESOURCES / "samples" / self.file


SAMPLES = {
    "astronaut": Sample("Astronaut", "astronaut.png", (RandomGaps(pattern="entries", share=0.7),)),
    "coffee": Sample("Coffee", "coffee.png", (RandomGaps(pattern="text", share=0.15),)),
    "cat": Sample("Cat", "cat.png", (RandomGaps(pattern="pixels", share=0.7),)),
    "rocket": Sample("Rocket", "rocket.png", (RandomNoise(level=0.1),)),
    "camera": Sample("Photographer (grey)", "camera.png", (RandomGaps(pattern="lines", share=0.15),)),
    "bunny": Sample("Big Buck Bunny (video)", "bunny.mp4", (RandomGaps(pattern="pixels", share=0.7),)),
    "head": Sample("T1 head (MRI)", "head.nii.gz", (RandomGaps(pattern="entries", share=0.5),)),
}


def sample(name: str) -> Dataset:
    """Load a bundled sample, undamaged.

    Parameters
    ----------
    name : {"astronaut", "coffee", "cat", "rocket", "camera", "bunny", "head"}
        The first four are colour photographs, "camera" is a grey one, "bunny" a video and "head" a T1 scan.

    Returns
    -------
    Dataset

    Raises
    ------
    InputError
        If there is no such sample.

    Examples
    --------
    >>> head = ts.sample("head")
    >>> head.kind, head.axes
    ('volume', 'ijk')
    """
    if not isinstance(name, str) or name not in SAMPLES:
        raise wrong("A sample's name", name, "one of " + ", ".join(SAMPLES))
    return load(SAMPLES[name].path)


def sample_scene(name: str) -> Scene:
    """Return a sample as the window opens it: damaged, and scored against the original."""
    return Scene(data=sample(name), damage=SAMPLES[name].damage, clean=True, path=str(SAMPLES[name].path))
