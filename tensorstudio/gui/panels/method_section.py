"""Step 3: the method and its settings."""

import html
from typing import Any

from PyQt6.QtCore import QModelIndex, QSignalBlocker, QSize, Qt
from PyQt6.QtGui import QFont, QPainter, QPalette
from PyQt6.QtWidgets import (
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolButton,
    QWidget,
)

from tensorstudio.gui.panels.smooth_modes import SmoothModes
from tensorstudio.gui.state.document import Document
from tensorstudio.gui.widgets import theme
from tensorstudio.gui.widgets.actions import tipped
from tensorstudio.gui.widgets.form import Form
from tensorstudio.gui.widgets.layout import column
from tensorstudio.methods.problem import SEED
from tensorstudio.methods.table import LOADED, METHODS, Ability, Method, find_method
from tensorstudio.project.work import for_other_data
from tensorstudio.settings import Setting


class MethodSection(QWidget):
    """Lists the table of methods, over forms made from the chosen one's settings."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._remembered: dict[str, dict[str, Any]] = {}
        self._shown: dict[str, Setting] = {}
        self._data = document.scene.data
        self._typing = self._axes = ""
        self.smooth: SmoothModes | None = None
        self._rows: list[Method] = []
        self.forms: list[Form] = []
        self.methods = self._make_list()
        self.advanced = tipped(QToolButton(), "Settings that seldom need changing")
        self.advanced.setCheckable(True)
        self.advanced.setAutoRaise(True)
        self.advanced.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.advanced.toggled.connect(self._unfold)
        self._column = column(self, (self.methods, 1000), self.advanced, spacing=4)
        self._column.addStretch(1)
        document.opened.connect(self._remembered.clear)
        document.recipe_changed.connect(self._refresh)
        document.methods_changed.connect(self._refresh)
        document.scene_changed.connect(self._follow_data)
        self._refresh()

    def choose(self, name: str) -> None:
        """Switch method; each keeps its own settings."""
        recipe = self._document.recipe
        self._remembered[recipe.method] = dict(recipe.settings)
        self._document.change_recipe(method=name, settings=self._remembered.get(name, {}))

    def _follow_data(self) -> None:
        if self._data is not self._document.scene.data:
            self._data = self._document.scene.data
            for name, settings in self._remembered.items():
                self._remembered[name] = for_other_data(settings)
            self._refresh()

    def _make_list(self) -> QListWidget:
        methods = tipped(QListWidget(), "The method to run")
        methods.setAccessibleName("Method")
        methods.setItemDelegate(_TwoLines(self._rows, self._document, methods))
        if viewport := methods.viewport():
            self._document.scene_changed.connect(viewport.update)  # Another method may be the best.
            self._document.truth_hidden_changed.connect(viewport.update)
        methods.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        methods.currentRowChanged.connect(lambda number: self.choose(self._rows[number].name))
        return methods

    def _list(self, chosen: Method) -> None:
        """List our methods and the user's. One that a project names is listed, though it is not loaded."""
        methods, rows = self.methods, list((METHODS | LOADED | {chosen.name: chosen}).values())
        self._rows[:] = rows
        while methods.count() > len(rows):
            methods.takeItem(len(rows))
        for number, method in enumerate(rows):
            item = methods.item(number) or QListWidgetItem(methods)
            item.setText(method.title)
            item.setToolTip(
                "<p>{} ({})<br>{}</p>".format(*map(html.escape, (method.title, method.name, method.suits)))
            )
        height = methods.sizeHintForRow(0)
        methods.setMinimumHeight(round(2.5 * height))
        methods.setMaximumHeight(height * len(rows) + 2 * methods.frameWidth())
        methods.setCurrentRow(rows.index(chosen))

    def _refresh(self) -> None:
        recipe, method, data = self._document.recipe, self._document.method, self._document.scene.data
        with QSignalBlocker(self.methods):
            self._list(method)
        applies = {"always": True, "colour": data.has_colour, "scans": data.kind == "volume"}
        applies["video"] = data.kind == "video"
        settings = method.solver.settings_type.described() | {"seed": SEED}
        settings = {name: setting for name, setting in settings.items() if applies[setting.applies]}
        if (settings, data.axes) != (self._shown, self._axes):
            self._shown, self._axes = settings, data.axes
            self._build_forms(settings)
        for form in self.forms:
            if self._typing not in form.editors:
                form.show_values({**recipe.settings, "seed": recipe.seed})
        if self.smooth:
            self.smooth.show_values(recipe.settings)
        self._unfold()

    def _build_forms(self, settings: dict[str, Any]) -> None:
        for form in filter(None, (*self.forms, self.smooth)):
            form.hide()
            form.deleteLater()
        self.smooth = SmoothModes(self._axes) if settings.keys() >= set(SmoothModes.NAMES) else None
        # A switch says which method this is, so it stands right under the list.
        names = sorted(settings, key=lambda n: settings[n].advanced or type(settings[n].default) is not bool)
        settings = {name: settings[name] for name in names if not (self.smooth and name in self.smooth.NAMES)}
        self.forms = [
            Form({k: s for k, s in settings.items() if s.advanced == deep}) for deep in (False, True)
        ]
        self._column.insertWidget(1, self.forms[0])
        for part in filter(None, (self.smooth, self.forms[1])):
            self._column.insertWidget(self._column.count() - 1, part)
        if self.smooth:
            self.smooth.changed.connect(lambda values: self._document.change_settings(**values))
        self.forms[0].setVisible(bool(self.forms[0].editors))
        previous: QWidget = self.methods
        plain, deep = (form.editors.values() for form in self.forms)
        for widget in (*plain, self.advanced, *(self.smooth.boxes.values() if self.smooth else ()), *deep):
            QWidget.setTabOrder(previous, widget)
            previous = widget
        for form in self.forms:
            form.changed.connect(self._set)

    def _unfold(self) -> None:
        """Show the settings that apply; the advanced ones only if they are unfolded."""
        given = self._document.recipe.settings
        unused = self._document.method.solver.settings_type.unused(given)
        for form in self.forms:
            rows = form.layout()
            assert isinstance(rows, QFormLayout)
            for name, editor in form.editors.items():
                rows.setRowVisible(editor, name not in unused)
        if self.smooth:
            self.smooth.setVisible(self.advanced.isChecked() and not unused.issuperset(self.smooth.NAMES))
        deep = {name: each for name, each in self._shown.items() if each.advanced and name not in unused}
        count = sum(given.get(name, each.default) != each.default for name, each in deep.items())
        self.advanced.setText(f"Advanced ({count} changed)" if count else "Advanced")
        self.advanced.setIcon(
            theme.icon("mdi6.chevron-down" if self.advanced.isChecked() else "mdi6.chevron-right")
        )
        self.forms[1].setVisible(self.advanced.isChecked())

    def _set(self, name: str, value: Any) -> None:
        self._typing = name  # Writing the value back would move the cursor.
        if name == "seed":
            self._document.change_recipe(seed=value)
        else:
            # A setting that is out of sight must not act, or be refused, unseen.
            unused = self._document.method.solver.settings_type.unused({name: value})
            self._document.change_settings(**dict.fromkeys(unused), **{name: value})
        self._typing = ""
        if self._shown[name].type is bool:  # It has no cursor, and may have reset others.
            self._refresh()


class _TwoLines(QStyledItemDelegate):
    """A method's title over what it suits, with a rule between models, patch methods and baselines."""

    def __init__(self, rows: list[Method], document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._rows, self._document = rows, document

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize(100, round(1.85 * option.fontMetrics.height()) + 3)

    def paint(self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        assert painter
        method, role, flag = self._rows[index.row()], QPalette.ColorRole, Qt.AlignmentFlag
        chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        if chosen:
            painter.fillRect(option.rect, option.palette.color(role.Highlight))
        elif index.row() and (self._rows[index.row() - 1].abilities ^ method.abilities) & (
            Ability.FACTORS | Ability.STD
        ):
            painter.setPen(option.palette.color(role.Mid))
            painter.drawLine(option.rect.topLeft(), option.rect.topRight())
        inside = option.rect.adjusted(7, 1, -6, -1)
        painter.setPen(option.palette.color(role.HighlightedText if chosen else role.Text))
        painter.drawText(inside, flag.AlignTop, method.title)
        small = QFont(option.font)
        small.setPointSizeF(0.85 * small.pointSizeF())
        painter.setFont(small)
        painter.setPen(option.palette.color(role.HighlightedText if chosen else role.PlaceholderText))
        suits = painter.fontMetrics().elidedText(method.suits, Qt.TextElideMode.ElideRight, inside.width())
        painter.drawText(inside, flag.AlignBottom, suits)
        scene = self._document.scene
        is_secret = scene.true_method and self._document.truth_hidden
        if not is_secret and method is find_method(scene.true_method or "auto", scene.data.kind):
            painter.setPen(option.palette.color(role.HighlightedText if chosen else role.Link))
            painter.drawText(inside, flag.AlignTop | flag.AlignRight, "★ best here")
        painter.restore()
