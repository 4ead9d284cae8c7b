"""How a model is written down: its symbols, and each update as an equation and in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tensorstudio.data.result import Report

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class Explanation:
    """An update's equations, in matplotlib's mathtext, and what they mean."""

    lines: tuple[str, ...]
    words: str
    with_covariance: "Explanation | None" = None  # What holds instead if q gives the part full covariances.


KNOWN = r"\Sigma_{i\in\Omega}\,"
COLUMN = r"\langle u_{nr}^{\top}S\,u_{nr}\rangle"
RELEVANCE = "A small component gets a high precision λ, which shrinks it further in the next update: ARD."
_SMOOTH = r"\,S"
_TAU = r"\langle\tau\rangle "


def gaussian_update(prior: str, part: str) -> Explanation:
    """Explain the update of a factor or core (`part`), whose prior precision is `prior`."""
    return Explanation(
        (
            rf"\mu=(P+{_TAU}A)^{{-1}}\,{_TAU}\,{KNOWN}y_i\langle\phi_i\rangle\qquad P={prior}",
            rf"v=1\,/\,\mathrm{{diag}}(P+{_TAU}A)\qquad A={KNOWN}\langle\phi_i\,\phi_i^{{\top}}\rangle",
        ),
        "A regression on the known values Ω, with features φ from the other parts and prior precision P. "
        f"The {part}'s means move towards μ by conjugate gradients; v are its variances.",
        Explanation(
            (
                rf"\mu={_TAU}\,V\ {KNOWN}y_i\langle\phi_i\rangle\qquad P={prior.removesuffix(_SMOOTH)}",
                rf"V=(P+{_TAU}\,{KNOWN}\langle\phi_i\,\phi_i^{{\top}}\rangle)^{{-1}}",
            ),
            "A regression on the known values Ω, with features φ from the other parts and prior precision P. "
            f"It is solved exactly for each row of the {part}, which gets the mean μ and the covariance V.",
        ),
    )


def gamma_update(symbol: str, count: str, squares: str, words: str) -> Explanation:
    """Explain the update of the precision of `count` Gaussians, whose second moments sum to `squares`."""
    mean = rf"\langle {symbol}\rangle =\dfrac{{a_0+{count}\,/\,2}}{{b_0+{squares}\,/\,2}}"
    return Explanation((mean,), words)


_SHARED: dict[str | None, Explanation] = {
    "factor": gaussian_update(r"\langle\lambda_r\rangle\,S", "factor"),
    "lambda": gamma_update(r"\lambda_r", r"\Sigma_n\,I_n", rf"\Sigma_n\,{COLUMN}", RELEVANCE),
    "tau": gamma_update(
        r"\tau",
        r"|\Omega|",
        KNOWN + r"\langle (y_i-x_i)^2\rangle",
        "The noise precision is one over the mean squared error that q expects, its own variance included. "
        "For a plain tensor it is capped until the fit first settles.",
    ),
    "weights": Explanation(
        (
            r"y_i\sim\mathcal{N}(x_i,\ 1\,/\,(\tau\,w_i\,\Pi_n\,s_{n,i_n}))\qquad w_i\in\{1,\,\epsilon\}",
            r"\langle s\rangle=\dfrac{a+|\Omega_s|\,/\,2}{a+\langle\tau\rangle\,"
            r"\Sigma_{i\in\Omega_s}\langle w_i\,(y_i-x_i)^2\rangle\,/\,2}",
        ),
        "A noisy slice gets a low weight s, and a gross error the low weight ε. Each kind is used only while "
        "it raises the bound. Slices in their own units also have their offsets updated here.",
    ),
    "extrapolate": Explanation(
        (r"\mu\leftarrow\mu+\alpha\,(\mu-\mu_{\mathrm{before}})",),
        "Where components overlap, the updates zigzag down a long valley. Every mean is carried on along its "
        "last move, on a copy that is kept only if its bound is no lower.",
    ),
    "birth": Explanation(
        (r"\mathrm{add}\ r\quad\mathrm{if}\quad\mathcal{L}(q\ \mathrm{with}\ r)\,>\,\mathcal{L}(q)",),
        "A component is fitted to what is left, on a copy. The copy is iterated, and kept if it gets ahead.",
    ),
    "restart": Explanation(
        (r"q=\mathrm{arg\,max}\ \mathcal{L}(q_k)",),
        "The updates find a local optimum. A fit from another start has got higher.",
    ),
    "gauge": Explanation(
        (r"U\,V=(U\,T)\,(T^{-1}V)\qquad T=\mathrm{arg\,max}\ \mathcal{L}",),
        "Passing a scale or a rotation T between joined parts changes no prediction, but does change the "
        "complexity. Plain updates crawl along this direction, so the solver jumps, and then updates λ.",
    ),
    "prune": Explanation(
        (r"\mathrm{drop}\ r\quad\mathrm{if}\quad\mathcal{L}(q\ \mathrm{without}\ r)\,\geq\,\mathcal{L}(q)",),
        "Components that have faded, or at convergence the weakest one, are deleted on a copy, or two like "
        "ones merged. The copy is kept only if its bound is no lower.",
    ),
}


def subscripted(symbol: str, index: int | None) -> str:
    """Write a symbol with an index that counts from 1, or with none."""
    return symbol if index is None else symbol + str(index + 1).translate(_SUBSCRIPTS)


@dataclass(frozen=True)
class Notation:
    """A model's symbols and equations.

    Attributes
    ----------
    value : str
        The value at index i, in mathtext.
    updates : mapping
        The explanation of each update that is particular to the model, by its name in `Report.update`.
    letter, part : str
        The symbol and the word for a node that lies along a mode.
    rank_word : str
        What each of several ranks belongs to.
    precision : str
        The symbol of a component's precision.
    hyperpriors : tuple of str
        The symbols of the shape and the rate of its prior, and of those of τ's.
    paper : Notation, optional
        That of the published model, whose `updates` also explain the model itself, under None.
    source : str
        In such a notation, a word for where it is published.
    """

    value: str = ""
    updates: Mapping[str | None, Explanation] = field(default_factory=dict)
    letter: str = "U"
    part: str = "Factor"
    rank_word: str = "mode"
    precision: str = "λ"
    hyperpriors: tuple[str, str] = ("a₀, b₀", "a₀, b₀")
    paper: "Notation | None" = None
    source: str = ""

    def explain(self, update: str | None, covariance: bool = False) -> Explanation:
        """Explain an update, which may have made full covariances; or for None, the model and its bound."""
        if found := {**_SHARED, **self.updates}.get(update):
            return found.with_covariance if covariance and found.with_covariance else found
        return Explanation(
            (
                rf"y_i={self.value}+\mathrm{{noise}}",
                r"\mathcal{L}(q)=\langle\ln p(Y\,|\,\theta)\rangle-\mathrm{KL}(q\,\Vert\,p(\theta))"
                r"\ \leq\ \ln p(Y)",
            ),
            "The bound is fit minus complexity. An iteration updates each part of q in turn with the rest "
            "held, so it cannot fall. ⟨·⟩ is a mean under q.",
        )

    def node_symbol(self, node: int, order: int) -> str:
        """Name a node of a model with `order` modes. The one after them is the core."""
        return "G" if node == order else subscripted(self.letter, node)

    def update_symbol(self, report: Report) -> str:
        """Name what a report's update changed; empty at the end of an iteration."""
        symbol = {
            "factor": self.letter,
            "core": "G",
            "lambda": self.precision,
            "beta": "β",
            "tau": "τ",
            "gauge": "rebalance",
            "weights": "w",
        }
        return subscripted(symbol.get(report.update or "", report.update or ""), report.mode)

    def update_title(self, report: Report) -> str:
        """Give a report's update a heading."""
        titles = {
            "factor": self.part + " {}",
            "core": "Core {}",
            "lambda": "Relevance {}",
            "beta": "Core precision {}",
            "tau": "Noise precision {}",
            "gauge": "Rebalance",
            "weights": "Weights {}",
            None: f"End of iteration {report.iteration}",
        }
        title = titles.get(report.update, str(report.update).capitalize()).format(self.update_symbol(report))
        is_ours = self.source and report.update not in (*self.updates, "prune")
        return f"{title} (not in the {self.source})" if is_ours else title
