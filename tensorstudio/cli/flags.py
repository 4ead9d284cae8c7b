"""The flags that both commands have. Those for the methods' settings come from the settings themselves."""

from argparse import ArgumentError, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any, get_args

from tensorstudio.data.dataset import Kind
from tensorstudio.data.dust import MarkDust
from tensorstudio.errors import InputError
from tensorstudio.methods.table import LOADED, METHODS
from tensorstudio.project.damage_plan import DamagePlan
from tensorstudio.settings import Setting, flag_name, value_of

_LOAD_OPTIONS = ("variable", "kind", "axes", "frames", "scale")
_ABOUT_NOISE = ("noise_sigma", "noise_patch", "rician", "strength", "colour_strength")
# The parts of a DamagePlan that are flags, with what stands for their values in the help.
_DAMAGE = {"missing": "P", "pattern": "NAME", "noise": "S", "noise_kind": "NAME", "mark_outliers": ""}
_ALONE = {"find_dust": MarkDust().sensitivity}  # What a flag means when no value follows it.
_OF_ONE_RUN = {"find_dust": "N", "missing_seed": "N", "noise_seed": "N"}  # A comparison has none of these.
_SETTING = "setting_"  # Keeps the methods' names apart from the command's own.


def number(kind: type, name: str, minimum: float = 0, maximum: float = float("inf")) -> Callable[[str], Any]:
    """Return an argparse type that checks a number as a setting would."""
    return _parser(name, Setting(kind, minimum, name, "", minimum, maximum))


def _parser(name: str, setting: Setting) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            return setting.checked(name, value_of(text))
        except InputError as error:
            raise ArgumentTypeError(str(error)) from error

    return parse


def add_damage(parser: ArgumentParser, several: bool) -> None:
    """Add the flags of a `DamagePlan`. A comparison takes `several` amounts, and sets the seeds itself."""
    group = parser.add_argument_group("damage")
    for name, metavar in (_DAMAGE if several else _DAMAGE | _OF_ONE_RUN).items():
        setting = DamagePlan.described()[name]
        form: Any = {"type": _parser(name, setting), "metavar": metavar, "default": setting.default}
        if several and setting.type is float:
            form |= {"nargs": "+", "default": [setting.default]}
        choices = f" [{', '.join(setting.choices)}; default: {setting.default}]" if setting.choices else ""
        if name in _ALONE:
            form, choices = form | {"nargs": "?", "const": _ALONE[name]}, f" [alone: {_ALONE[name]}]"
        form = {"action": "store_true"} if setting.type is bool else form
        group.add_argument(flag_name(name), help=setting.help + choices, **form)
    about = "also remove noise (default: when noise is added, or there is no mask and no gap)"
    group.add_argument("--denoise", action=BooleanOptionalAction, help=about)


def damage_plan(options: Namespace, **amounts: Any) -> DamagePlan:
    """Return the damage that the flags describe, with `amounts` in place of any lists."""
    return DamagePlan(
        **{k: value for k, value in vars(options).items() if k in _DAMAGE | _OF_ONE_RUN} | amounts
    )


def add_load_options(parser: ArgumentParser) -> Any:
    """Add the flags that are options of `load`, and return their group."""
    group = parser.add_argument_group("reading")
    group.add_argument("--variable", metavar="NAME", help="which array or series, in a file that has several")
    group.add_argument("--kind", choices=get_args(Kind), help="what an array's values are")
    group.add_argument("--axes", metavar="LETTERS", help="the order of an array's axes, such as yxct")
    group.add_argument("--frames", type=_frames, metavar="A:B", help="frames A to B-1 only, counted from 0")
    group.add_argument("--scale", type=float, metavar="F", help="shrink each frame, such as by 0.5")
    return group


def load_options(options: Namespace) -> dict[str, Any]:
    """Return the options of `load` that were given."""
    return {name: value for name in _LOAD_OPTIONS if (value := getattr(options, name)) is not None}


def add_settings(parser: ArgumentParser, noise_group: Any = None, reserved: Container[str] = ()) -> None:
    """Add a flag for each setting of any method. Those about noise go in `noise_group`, if given.

    A function's keyword whose name is `reserved`, or is a flag already, is set as METHOD:NAME=VALUE.
    """
    group = parser.add_argument_group("settings of the methods (none is needed)")
    owners: dict[str, dict[str, Setting]] = {}
    for method in (METHODS | LOADED).values():
        for name, setting in method.solver.settings_type.described().items():
            owners.setdefault(name, {})[method.short_name] = setting
    for name, settings in owners.items():
        if name in reserved:
            continue
        first = next(iter(settings.values()))
        defaults = {setting.default for setting in settings.values()}
        default = "" if len(defaults) > 1 or None in defaults else f"; default: {first.default}"
        about = f"{first.help} [{', '.join(settings)}{default}]".replace("%", "%%")
        shape = "N[,N...]" if any(each.type is tuple for each in settings.values()) else "N"
        choices = dict.fromkeys(choice for each in settings.values() for choice in each.choices)
        # A user's function comes last, and is there only because it was named.
        form: dict[str, Any] = {"type": [*settings.values()][-1].read, "metavar": "|".join(choices) or shape}
        form = {"action": BooleanOptionalAction} if first.type is bool else form
        home = noise_group if noise_group and name in _ABOUT_NOISE else group
        with suppress(ArgumentError):
            home.add_argument(flag_name(name), dest=_SETTING + name, help=about, **form)


def given_settings(options: Namespace) -> dict[str, Any]:
    """Return the methods' settings that were given."""
    given = {name: value for name, value in vars(options).items() if value is not None}
    return {name.removeprefix(_SETTING): value for name, value in given.items() if name.startswith(_SETTING)}


def _frames(text: str) -> tuple[int, int]:
    with suppress(ValueError):
        start, stop = map(int, text.split(":"))
        return start, stop
    raise ArgumentTypeError(f"{text!r} is no range of frames: give one such as 0:100")
