"""The settings that the patch methods share, and those of `nonlocal`, for denoising and filling alike."""

from dataclasses import dataclass, replace
from typing import Self

from tensorstudio.data.dataset import Kind
from tensorstudio.methods.noise_level import NoiseLevelSettings
from tensorstudio.patches.search import Search
from tensorstudio.settings import setting


@dataclass(frozen=True, kw_only=True)
class NoiseSettings(NoiseLevelSettings):
    """The settings that overrule what is inferred of the noise."""

    noise_patch: tuple[int, ...] | None = setting(
        tuple,
        None,
        "Flat patch",
        "Take the noise from a box that holds nothing else: a start and a stop for each axis, "
        "such as 0,40,100,160 for a picture's rows 0 to 39 and columns 100 to 159.",
    )
    rician: bool | None = setting(
        bool,
        None,
        "Rician bias",
        "Remove the lift that noise gives the dark parts of a magnitude scan. Otherwise inferred.",
        advanced=False,
        applies="scans",
    )

    def for_holdout(self, noise_sigma: float | None) -> Self:
        """The flat patch may lie outside a crop, so the level that it gave stands in for it."""
        return replace(self, noise_patch=None, noise_sigma=noise_sigma) if self.noise_patch else self


@dataclass(frozen=True, kw_only=True)
class NonLocalSettings(NoiseSettings):
    """The settings of `nonlocal`."""

    effort: str = setting(
        str,
        "normal",
        "Effort",
        "Fast takes a fraction of the time, and is a little worse. Best takes longer, for a slight gain.",
        choices=("fast", "normal", "best"),
        advanced=False,
    )
    holes: str | None = setting(
        str,
        None,
        "Wide holes",
        "Fill them with texture from elsewhere, which is plausible but made up, or with the smooth mean. "
        "Unless given, pictures and video get texture, and scans do not.",
        choices=("texture", "smooth"),
        advanced=False,
    )
    strength: float = setting(
        float,
        1.0,
        "Strength",
        "Under 1, that share of the noise is removed. Over 1, it is taken to be so many times stronger.",
        minimum=0,
        maximum=4,
        advanced=False,
    )
    colour_strength: float | None = setting(
        float,
        None,
        "Colour strength",
        "A separate strength for noise in the colours. The other strength is then that of the brightness.",
        applies="colour",
        minimum=0,
        maximum=4,
        advanced=False,
    )
    motion: bool = setting(
        bool,
        True,
        "Follow motion",
        "Fill a video's holes and lost frames from the frames that show them, however far away. "
        "Otherwise only nearby patches are used.",
        applies="video",
    )
    patch_size: int | None = setting(int, None, "Patch size", "The side of a patch.", minimum=2, maximum=12)
    group_size: int | None = setting(
        int, None, "Group size", "How many similar patches are modelled together.", minimum=4, maximum=256
    )
    search_radius: int | None = setting(
        int, None, "Search radius", "How far similar patches are looked for.", minimum=1, maximum=32
    )

    def textured(self, kind: Kind) -> bool:
        """Say whether wide holes in this kind of data get texture. In a scan it would be invented anatomy."""
        return self.holes == "texture" if self.holes else kind != "volume"

    def resized(self, search: Search) -> Search:
        """Return a search with the sizes that were set. Depth takes them only if patches are cubes."""
        cubic = search.patch[0] == search.patch[1]

        def along_space(size: int | None, own: tuple[int, ...]) -> tuple[int, ...]:
            return (size if cubic else own[0], size, size) if size else own

        patch = along_space(self.patch_size, search.patch)
        sizes = zip(search.step, patch, search.patch, strict=True)
        step = tuple(max(1, step * new // old) for step, new, old in sizes)
        radius = along_space(self.search_radius, search.radius)
        return Search(patch, self.group_size or search.members, radius, step)
