"""A matplotlib figure that needs no pyplot, keeps its style when saved, and shows itself in a notebook."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000", "#8c8c8c")
_STYLE: Any = {
    "text.parse_math": False,  # A name with $ in it is not mathematics.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "savefig.dpi": 200,
}
_SCREEN_DPI = 100


@contextmanager
def styled() -> Iterator[None]:
    """Draw in our style."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A letter that the font lacks is drawn as a box.
        yield


class Plate(Figure):
    """A figure of ours. Change it as any other, and write it with `savefig`."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        self.savefig(png, format="png", dpi=_SCREEN_DPI)
        return png.getvalue()

    def html(self) -> str:
        """Return it as a tag that holds the picture."""
        from base64 import b64encode

        source = f"data:image/png;base64,{b64encode(self._repr_png_()).decode()}"
        return f'<img src="{source}" style="max-width: 100%">'
