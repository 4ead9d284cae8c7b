"""Any of the models as a directed graphical model, read from its links."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tensorstudio.data.result import Factorization, Report
from tensorstudio.models.distributions import BROAD
from tensorstudio.models.factorization import linked_nodes, notation_of
from tensorstudio.models.notation import subscripted

_WHOLE = ("gauge", "prune", "birth", "restart", "extrapolate")  # The updates that change every part.


@dataclass(frozen=True)
class Variable:
    """A node of the graph."""

    symbol: str
    row: int  # From the top: the hyperprior, the precisions, the factors, the data.
    across: float  # From 0 at the left to 1 at the right.
    parents: tuple[str, ...] = ()  # By their keys.
    plate: str = ""  # How often it is repeated.
    fixed: bool = False
    observed: bool = False
    name: str = ""  # Where its symbol is not its alone.

    @property
    def key(self) -> str:
        """What its children call it."""
        return self.name or self.symbol


@dataclass(frozen=True)
class Graph:
    """The variables, and the symbols of those that have just been updated."""

    variables: tuple[Variable, ...]
    lit: frozenset[str]


def graph_of(fit: Factorization, report: Report, settings: Mapping[str, Any], weighted: bool) -> Graph:
    """Return the graph of a fit made with these settings. `weighted`: the known values have weights."""
    notation, order, nodes = notation_of(fit), len(fit.factors), linked_nodes(fit)
    ard, count = settings.get("ard", True), len(report.ranks)
    indices = range(count) if count > 1 else [None]
    heads = {
        subscripted(notation.precision, index): f"{subscripted('R', index)}={rank}"
        for index, rank in zip(indices, report.ranks, strict=True)
    } | ({} if fit.core is None else {"β": ""})
    variables = [_hyperprior(notation.hyperpriors[0], settings, "prior", 0, 0.5)] if ard else []
    variables += [
        Variable(symbol, 1, (place + 0.5) / len(heads), ("prior",) if ard else (), plate, fixed=not ard)
        for place, (symbol, plate) in enumerate(heads.items())
    ]
    parts = [notation.node_symbol(node, order) for node in range(len(nodes))]
    for node, (values, links) in enumerate(nodes):
        parents = [list(heads)[index] for index in links if index is not None]
        plate = f"{subscripted('I', node)}={len(values)}" if node < order else ""
        across = (node + 0.5) / len(nodes)
        variables.append(
            Variable(parts[node], 2, across, tuple(parents if plate else [*parents, "β"]), plate)
        )
    if weighted:
        variables.append(Variable("w", 3, 0.2))
    variables.append(Variable("y", 3, 0.5, (*parts, "τ", *(["w"] if weighted else [])), "Ω", observed=True))
    if report.noise_shape is None:
        variables.append(Variable("τ", 3, 0.76, fixed=True))
    else:
        variables.append(Variable("τ", 3, 0.76, ("noise_prior",)))
        variables.append(_hyperprior(notation.hyperpriors[1], settings, "noise_prior", 3, 0.92))
    lit = {*parts, *heads, "τ"} if report.update in _WHOLE else {notation.update_symbol(report)} - {""}
    return Graph(tuple(variables), frozenset(lit))


def _hyperprior(symbols: str, settings: Mapping[str, Any], name: str, row: int, across: float) -> Variable:
    """The shape and rate of a Gamma prior, as numbers if they are not the usual ones."""
    shape, rate = settings.get(f"{name}_shape", BROAD.shape), settings.get(f"{name}_rate", BROAD.rate)
    return Variable(
        symbols if (shape, rate) == BROAD else f"{shape:g}, {rate:g}", row, across, fixed=True, name=name
    )
