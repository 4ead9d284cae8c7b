"""BTRD, the tensor ring: x = trace(G₁[i₁] ⋯ Gₙ[iₙ]).

A node is (size, left rank, right rank). E[x²] has a term for each set of cores that give their variance;
between two of those, the means of an arc of cores are multiplied out and squared.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tensorstudio.data.dataset import Array
from tensorstudio.models import tuned
from tensorstudio.models.model import Links, Model
from tensorstudio.models.notation import RELEVANCE, Notation, gamma_update, gaussian_update
from tensorstudio.models.papers import RING_PAPER
from tensorstudio.models.regression import Observations, Regression, Weigh
from tensorstudio.models.sizing import Shape, Sizing
from tensorstudio.models.smoothness import starting_basis
from tensorstudio.models.solver import BayesianSolver
from tensorstudio.numerics.multilinear import balanced_split, chain, close_ring, ring_tensor, unfold
from tensorstudio.numerics.work import Work

Arc = tuple[int, ...]  # Neighbouring modes, in order round the ring.


class Ring(Model):
    """Bayesian tensor ring decomposition, with a rank, or bond, between neighbouring cores.

    The priors and updates are those of Tao and Zhao's slides, whose u are the precisions λ here.
    """

    name = "ring"
    data_axis = 1
    notation = Notation(
        r"\mathrm{tr}\,(G_1[i_1]\,G_2[i_2]\cdots G_N[i_N])",
        {
            "factor": gaussian_update(r"\langle\lambda_{n,a}\rangle\langle\lambda_{n+1,b}\rangle\,S", "core"),
            "lambda": gamma_update(
                r"\lambda_{n,r}",
                r"(I_{n-1}R_{n-1}+I_n R_{n+1})",
                r"(\Sigma_a\langle\lambda_{n-1,a}\rangle\langle\Vert g_{n-1,ar}\Vert_S^2\rangle"
                r"+\Sigma_b\langle\lambda_{n+1,b}\rangle\langle\Vert g_{n,rb}\Vert_S^2\rangle)",
                RELEVANCE + " It governs one slice in each of the two cores that the bond joins.",
            ),
        },
        letter="G",
        part="Core",
        rank_word="bond",
        paper=RING_PAPER,
    )

    @staticmethod
    def links(order: int) -> list[Links]:
        return [(None, mode, (mode + 1) % order) for mode in range(order)]

    @staticmethod
    def product(nodes: Sequence[Array]) -> Array:
        return ring_tensor(nodes)

    @staticmethod
    def contract(tensor: Array, nodes: Sequence[Array], node: int) -> Array:
        def multiplied(arc: Arc) -> Array:
            return chain([_cast(nodes[mode], tensor.dtype) for mode in arc])

        near, far, matrix = _cut(tensor, node)
        opposite = multiplied(far)
        within = _as_core(matrix @ unfold(opposite.T, 1), opposite)
        return _ArcMap(multiplied, near, node).backward(within).transpose(1, 0, 2)

    @staticmethod
    def start(
        filled: Array, ranks: Sequence[int], smooth: Sequence[bool], rng: np.random.Generator
    ) -> Work[list[Array]]:
        """Peel the cores off the data by projections: the first, and then the others from the last back."""
        cores = Ring.random_start(filled.shape, ranks, rng)
        basis = starting_basis(unfold(filled, 0), ranks[0] * ranks[1], smooth[0])
        closing = min(ranks[0], basis.shape[1])
        basis = basis[:, : basis.shape[1] // closing * closing]
        peeled = {0: basis.reshape(len(basis), -1, closing).transpose(0, 2, 1)}
        rest = np.moveaxis(np.tensordot(peeled[0], filled, (0, 0)), 0, -1)
        for mode in range(filled.ndim - 1, 1, -1):
            yield
            matrix = rest.reshape(-1, math.prod(rest.shape[-2:]))
            basis = starting_basis(matrix.T, ranks[mode], smooth[mode] and rest.shape[-1] == 1)
            peeled[mode] = basis.reshape(*rest.shape[-2:], -1).transpose(0, 2, 1)
            rest = (matrix @ basis).reshape(*rest.shape[:-2], -1)
        peeled[1] = rest.transpose(1, 0, 2)
        for mode, core in peeled.items():
            # Ranks that the projections leave unused stay faint and random.
            cores[mode] *= tuned.SPARE_SCALE * (np.sqrt(np.mean(core**2)) or 1)
            cores[mode][tuple(map(slice, core.shape))] = core
        return cores

    def regression(self, node: int, data: Observations) -> Work[Regression]:
        arcs, values = _Arcs(self, data.values.dtype), _cut(data.values, node)[2]
        near, far, known = _cut(data.weights, node)
        own, opposite = _ArcMap(arcs.mean, near, node), arcs.mean(far)
        across = unfold(opposite.T, 1)
        terms = []
        for arc in arcs.through(node):
            terms.append((_ArcMap(arcs.mean, arc, node), arcs.weight(arc, data.weights)))
            yield

        def gradient(entries: Array, weigh: Weigh) -> Work[Array]:
            core = entries.transpose(1, 0, 2).copy()
            prediction = np.matmul(unfold(own.forward(core), 1), across.T, out=np.empty_like(values))
            adjoint = own.backward(_as_core(weigh(prediction, known, values) @ across, opposite))
            for arc_map, weight in terms:  # The core alone comes last, since that term overwrites it.
                adjoint += arc_map.backward(weigh(arc_map.forward(core), weight))
                yield
            return adjoint.transpose(1, 0, 2).copy()

        # The rest of the ring meets the core at both ends, so its square does not split in two.
        rest = tuple((node + step) % self.order for step in range(1, self.order))
        diagonal = _outside(data.weights, (node,), rest, arcs.mean(rest) ** 2)
        for arc_map, weight in terms:
            diagonal = diagonal + arc_map.backward(weight, power=2)
            yield
        return Regression(gradient, diagonal.transpose(1, 0, 2).copy())

    def independent_variance(self, dtype: np.dtype) -> Array:
        arcs, shape = _Arcs(self, dtype), [len(q.mean) for q in self.nodes]
        variance = np.zeros(shape, dtype)
        for first in range(self.order):
            for last in range(first, self.order):
                inside = tuple(range(first, last + 1))
                if outside := (*range(last + 1, self.order), *range(first)):
                    term = close_ring(arcs.variance(inside), arcs.mean(outside) ** 2)
                else:
                    term = np.sum(
                        [
                            close_ring(arcs.variance(head), tail).ravel()
                            for head, tail in arcs.endings(inside)
                        ],
                        0,
                    )
                modes = inside + outside
                variance += term.reshape([shape[mode] for mode in modes]).transpose(np.argsort(modes))
        return variance


class _Arcs:
    """The moments of products of neighbouring cores, each worked out once."""

    def __init__(self, ring: Ring, dtype: np.dtype) -> None:
        self.order = ring.order
        self._means: dict[Arc, Array] = {
            (mode,): _cast(q.entries, dtype) for mode, q in enumerate(ring.nodes)
        }
        self._variances: dict[Arc, Array] = {
            (mode,): _cast(q.entry_variance, dtype) for mode, q in enumerate(ring.nodes)
        }

    def mean(self, arc: Arc) -> Array:
        if arc not in self._means:
            self._means[arc] = chain([self.mean(arc[:-1]), self.mean(arc[-1:])])
        return self._means[arc]

    def variance(self, arc: Arc) -> Array:
        """Sum the terms of an arc in which its first and last cores give their variance."""
        if arc not in self._variances:
            self._variances[arc] = np.asarray(
                sum(chain([self.variance(head), tail]) for head, tail in self.endings(arc))
            )
        return self._variances[arc]

    def endings(self, arc: Arc) -> list[tuple[Arc, Array]]:
        """Split those terms after the last but one core that gives its variance."""
        last = self.variance(arc[-1:])
        longer = [(arc[:cut], chain([self.mean(arc[cut:-1]) ** 2, last])) for cut in range(1, len(arc) - 1)]
        return [*longer, (arc[:-1], last)]

    def through(self, mode: int) -> list[Arc]:
        """List the arcs that hold a mode, short of the whole ring, longest first."""
        return [
            tuple((mode - before + step) % self.order for step in range(length))
            for length in range(self.order - 1, 0, -1)
            for before in range(length)
        ]

    def weight(self, arc: Arc, known: Array) -> Array:
        """Return what multiplies the arc's squared mean in the expected error."""
        rest = tuple((arc[-1] + step) % self.order for step in range(1, self.order - len(arc) + 1))
        return _outside(known, arc, rest, self.variance(rest))


class _ArcMap:
    """The product of an arc as a linear map of one of its cores."""

    def __init__(self, multiplied: Callable[[Arc], Array], arc: Arc, mode: int) -> None:
        place = arc.index(mode)
        self.before = [multiplied(arc[:place])] if arc[:place] else []
        self.after = [multiplied(arc[place + 1 :])] if arc[place + 1 :] else []

    def forward(self, core: Array) -> Array:
        return chain([*self.before, core, *self.after])

    def backward(self, adjoint: Array, power: int = 1) -> Array:
        for before in self.before:
            matrix = before.reshape(-1, before.shape[2])
            matrix = matrix if power == 1 else matrix**power
            adjoint = (matrix.T @ adjoint.reshape(len(matrix), -1)).reshape(
                before.shape[2], -1, adjoint.shape[2]
            )
        for after in self.after:
            matrix = after.reshape(len(after), -1)
            matrix = matrix if power == 1 else matrix**power
            adjoint = (adjoint.reshape(-1, matrix.shape[1]) @ matrix.T).reshape(len(adjoint), -1, len(after))
        return adjoint


def _cut(tensor: Array, node: int) -> tuple[Arc, Arc, Array]:
    """Cut the ring in two. Return the arc that holds `node`, the other, and the tensor as their matrix."""
    cut = balanced_split(tensor.shape)
    first, second = tuple(range(cut)), tuple(range(cut, tensor.ndim))
    matrix = tensor.reshape(math.prod(tensor.shape[:cut]), -1)
    return (first, second, matrix) if node < cut else (second, first, matrix.T)


def _cast(node: Array, dtype: np.dtype) -> Array:
    return node.transpose(1, 0, 2).astype(dtype, order="C")


def _as_core(matrix: Array, opposite: Array) -> Array:
    """Give each row of a matrix the two bonds that close the ring with `opposite`."""
    return matrix.reshape(-1, opposite.shape[2], len(opposite)).transpose(1, 0, 2).copy()


def _outside(known: Array, arc: Arc, rest: Arc, product: Array) -> Array:
    """Sum the product of the `rest` of the ring over the known entries, for each index of the arc."""
    return _as_core(known.transpose(arc + rest).reshape(-1, product.shape[1]) @ unfold(product.T, 1), product)


class RingSizing(Sizing):
    """The ring's bonds, which are sized as a train's."""

    def most_values(self) -> tuple[float, float]:
        return (8e5, 2e5) if self.axes.startswith("yx") else (2e5 if "c" in self.axes else 1e5, 6e4)

    def default_ranks(self) -> Shape:
        """Bond n lies between modes n − 1 and n."""
        shape, share = self.shape, min(1, 1.15 * self.detail)
        if self.is_tensor:
            return (1, min(100, max(12, min(shape) // 2))) if len(shape) == 2 else (6,) * len(shape)
        # The bond that closes the ring stays thin: the work grows with its product with each of the others.
        closing = 2 if self.axes == "yxc" and shape[0] >= 16 else 1
        sides = [shape[0] / closing, *shape[2:]]
        return (closing, *(max(8, round(share * side)) for side in sides))

    def published_ranks(self) -> Shape:
        """The work grows as the fourth power of the bonds, so only a picture gets a wide one."""
        if self.is_tensor:
            return self.default_ranks()
        return {"yxc": (3, 30, 3), "yx": (1, 60)}.get(
            self.axes, (8 if len(self.shape) == 3 else 5,) * len(self.shape)
        )

    def full_work(self, ranks: Shape) -> tuple[float, float]:
        order, cut, squares = (
            len(self.shape),
            balanced_split(self.shape),
            np.square([*ranks, ranks[0]], dtype=float),
        )
        arcs = [
            squares[first] * math.prod(self.shape[first:last]) * squares[last]
            for start, stop in ((0, cut), (cut, order))
            for first in range(start, stop)
            for last in range(first + 1, stop + 1)
        ]
        slices = np.array(self.shape) * squares[:-1] * squares[1:]
        chains = sum(arcs) * np.median(squares) + 4 * slices @ np.sqrt(squares[:-1] * squares[1:])
        return order * (self.size * squares[0] * squares[cut] + chains), 3 * sum(arcs) + 6 * slices.sum()

    def supported(self, ranks: Shape) -> Shape:
        """A bond can use no more than a neighbouring core's size times that core's other bond."""
        order, lowered = len(ranks), list(ranks)
        for bond in [*range(order)] * 2:
            left, right = lowered[bond - 1], lowered[(bond + 1) % order]
            lowered[bond] = min(lowered[bond], left * self.shape[bond - 1], right * self.shape[bond])
        return tuple(lowered)

    def work(self, ranks: Shape) -> tuple[float, float]:
        """Add up the arcs: each is weighted once, and multiplied out often, for every core in it."""
        order, shape, ranks = len(self.shape), self.shape * 2, ranks * 2
        products = numbers = 0
        for first in range(order):
            for last in range(first + 1, first + order):
                ends = ranks[first] * ranks[last]
                size = ends * math.prod(shape[first:last])
                inner = max(ranks[first + 1 : last], default=0)
                products += (last - first) * (8 * size * inner + 2 * self.size * ends)
                numbers += size
        return products, 4 * numbers + 6 * self.size


class BTRD(BayesianSolver):
    """`btrd`: the ring model as a method."""

    model_type = Ring
    sizing_type = RingSizing
