"""Light and dark colours, and icons that follow them."""

from dataclasses import dataclass, replace
from functools import lru_cache

from PyQt6.QtCore import QEvent, QSettings, Qt
from PyQt6.QtGui import QColor, QGuiApplication, QIcon, QPalette
from PyQt6.QtWidgets import QApplication

THEMES = ("system", "light", "dark")
# Okabe and Ito's colours, which stay distinct with colour blindness, on light and on dark.
SERIES = ("#3d95d6", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#b5a61c", "#8c8c8c")
ACCENT = "#1f6fc5"


@dataclass(frozen=True)
class _Colours:
    window: str
    base: str
    button: str
    text: str
    faint: str
    line: str


_LIGHT = _Colours("#f3f4f6", "#ffffff", "#fbfbfc", "#1c2128", "#656d78", "#cfd4db")
_DARK = _Colours("#24272c", "#1a1c20", "#33373e", "#e4e7eb", "#9aa2ad", "#454b54")
# Every icon holds these two, and apply_theme changes them in place.
_INK, _DISABLED_INK = QColor(_LIGHT.text), QColor(_LIGHT.faint)


def series_colour(number: int) -> QColor:
    """Return the colour of a plot's series."""
    return QColor(SERIES[number % len(SERIES)])


def component_colour(number: int, count: int) -> QColor:
    """Return the colour that a component keeps for a whole run: a walk from blue through green to orange."""
    return QColor(*_on_the_walk(number, count))


@lru_cache(4096)
def _on_the_walk(number: int, count: int) -> tuple[int, ...]:
    position = 2 * number / max(count - 1, 1)
    stop = min(int(position), 1)
    start, end = (series_colour(each).getRgb()[:3] for each in (0, 2, 1)[stop : stop + 2])
    return tuple(round(a + (b - a) * (position - stop)) for a, b in zip(start, end, strict=True))


def icon(name: str, colour: str | None = None) -> QIcon:
    """Return a Material Design icon, such as "mdi6.brush", in the text's colour unless one is given."""
    import qtawesome

    return qtawesome.icon(name, color=colour or _INK, color_disabled=_DISABLED_INK)


def is_theme_change(event: QEvent | None) -> bool:
    """Return True if the event says that the theme has changed."""
    return event is not None and event.type() == QEvent.Type.PaletteChange


def chosen_theme() -> str:
    """Return the theme that the user last chose."""
    return QSettings().value("theme", "system")


def choose_theme(name: str) -> None:
    """Apply a theme, and remember it."""
    QSettings().setValue("theme", name)
    apply_theme(name)


def apply_theme(name: str) -> None:
    """Set the application's palette; widgets follow it through their PaletteChange events."""
    hints = QGuiApplication.styleHints()
    dark = name == "dark" or (
        name == "system" and hints is not None and hints.colorScheme() == Qt.ColorScheme.Dark
    )
    colours = _DARK if dark else _LIGHT
    palette = _palette(colours)
    for ink, group in ((_INK, QPalette.ColorGroup.Active), (_DISABLED_INK, QPalette.ColorGroup.Disabled)):
        ink.setRgba(palette.color(group, QPalette.ColorRole.Text).rgba())
    QApplication.setPalette(palette)
    # Fusion outlines a check box in a darker window colour, which on a dark window cannot be seen.
    outlined = _palette(replace(colours, window=colours.faint if dark else colours.line))
    for widget in ("QCheckBox", "QRadioButton"):
        QApplication.setPalette(outlined, widget)


def _palette(colours: _Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.button), QColor(colours.window))
    for roles, colour in [
        ((role.Base, role.ToolTipBase), colours.base),
        ((role.AlternateBase,), colours.window),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), colours.text),
        ((role.PlaceholderText,), colours.faint),
        ((role.Mid,), colours.line),
        ((role.Highlight, role.Accent), ACCENT),
        ((role.Link,), SERIES[0]),
        ((role.HighlightedText,), "#ffffff"),
    ]:
        for each in roles:
            palette.setColor(each, QColor(colour))
    disabled = QColor(colours.faint)
    disabled.setAlpha(150)
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, disabled)
    return palette
