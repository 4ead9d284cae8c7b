"""Each of the solver's updates, in symbols and in words. The equations are those of `bayes/model.py`."""

from dataclasses import dataclass

from tensorstudio.data.result import Factorization, Report

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class Explanation:
    lines: tuple[str, ...]  # In matplotlib's mathtext.
    words: str


def _mean(symbol: str) -> str:
    return rf"\langle {symbol}\rangle "


_TAU, _BETA = _mean(r"\tau"), _mean(r"\beta")
_KNOWN = r"\Sigma_{i\in\Omega}\,"
_MEANS = rf"\mu=(P+{_TAU}A)^{{-1}}\,{_TAU}\,{_KNOWN}y_i\langle\phi_i\rangle"
_VARIANCES = rf"v=1\,/\,\mathrm{{diag}}(P+{_TAU}A)\qquad A={_KNOWN}\langle\phi_i\,\phi_i^{{\top}}\rangle"
_REGRESSION = (
    "A regression on the known values Ω, with features φ from the other parts and prior precision P. "
    "The {0}'s means move towards μ by conjugate gradients; v are its variances."
)
_RELEVANCE = "A small component gets a high precision λ, which shrinks it further in the next update: ARD."
_COLUMN = r"\langle u_{nr}^{\top}S\,u_{nr}\rangle"


def _gaussian(prior: str, part: str) -> Explanation:
    return Explanation((rf"{_MEANS}\qquad P={prior}", _VARIANCES), _REGRESSION.format(part))


def _gamma(symbol: str, count: str, squares: str, words: str) -> Explanation:
    return Explanation((rf"{_mean(symbol)}=\dfrac{{a_0+{count}\,/\,2}}{{b_0+{squares}\,/\,2}}",), words)


_SHARED = {
    "tau": _gamma(
        r"\tau",
        r"|\Omega|",
        _KNOWN + _mean("(y_i-x_i)^2"),
        "The noise precision is one over the mean squared error that q expects, its own doubt included. "
        "For a plain tensor it is capped until the fit first settles.",
    ),
    "gauge": Explanation(
        (r"U\,V=(U\,T)\,(T^{-1}V)\qquad T=\mathrm{arg\,max}\ \mathcal{L}",),
        "Passing a scale or a rotation T between joined parts changes no prediction, but does change the "
        "complexity. Plain updates crawl along this direction, so the solver jumps, and then updates λ.",
    ),
    "prune": Explanation(
        (r"\mathrm{drop}\ r\quad\mathrm{if}\quad\mathcal{L}(q\ \mathrm{without}\ r)\,\geq\,\mathcal{L}(q)",),
        "Components that have faded, or at convergence the weakest one, are deleted on a copy. "
        "The copy is kept only if its bound is no lower.",
    ),
}


def _ending(model: str) -> Explanation:
    return Explanation(
        (
            rf"y_i={model}+\mathrm{{noise}}",
            r"\mathcal{L}(q)=\langle\ln p(Y\,|\,\theta)\rangle-\mathrm{KL}(q\,\Vert\,p(\theta))"
            r"\ \leq\ \ln p(Y)",
        ),
        "The bound is fit minus complexity. An iteration updates each part of q in turn with the rest held, "
        "so it cannot fall. ⟨·⟩ is a mean under q.",
    )


EXPLANATIONS: dict[str, dict[str | None, Explanation]] = {
    "cp": _SHARED
    | {
        None: _ending(r"\Sigma_r\,\Pi_n\,U_n[i_n,r]"),
        "factor": _gaussian(r"\langle\lambda_r\rangle\,S", "factor"),
        "lambda": _gamma(r"\lambda_r", r"\Sigma_n\,I_n", rf"\Sigma_n\,{_COLUMN}", _RELEVANCE),
    },
    "tucker": _SHARED
    | {
        None: _ending(r"\Sigma_{r_1\ldots r_N}\,G[r_1\ldots r_N]\,\Pi_n\,U_n[i_n,r_n]"),
        "core": _gaussian(rf"{_BETA}\,\Pi_n\langle\lambda_{{n r_n}}\rangle", "core"),
        "factor": _gaussian(r"\langle\lambda_{nr}\rangle\,S", "factor"),
        "lambda": _gamma(
            r"\lambda_{nr}",
            r"(I_n+\Pi_{k\neq n}R_k)",
            rf"({_COLUMN}+{_BETA}\,\Sigma_{{r_n=r}}\langle g^2\rangle"
            r"\,\Pi_{k\neq n}\langle\lambda_{k r_k}\rangle)",
            _RELEVANCE + " It governs a column of the factor and a slice of the core.",
        ),
        "beta": _gamma(
            r"\beta",
            r"\Pi_n R_n",
            r"\Sigma\,\langle g^2\rangle\,\Pi_n\langle\lambda_{n r_n}\rangle",
            "One precision sets the scale of the whole core, so that each λ need only say what is relevant.",
        ),
    },
    "ring": _SHARED
    | {
        None: _ending(r"\mathrm{tr}\,(G_1[i_1]\,G_2[i_2]\cdots G_N[i_N])"),
        "factor": _gaussian(r"\langle\lambda_{n,a}\rangle\langle\lambda_{n+1,b}\rangle\,S", "core"),
        "lambda": _gamma(
            r"\lambda_{n,r}",
            r"(I_{n-1}R_{n-1}+I_n R_{n+1})",
            r"(\Sigma_a\langle\lambda_{n-1,a}\rangle\langle\Vert g_{n-1,ar}\Vert_S^2\rangle"
            r"+\Sigma_b\langle\lambda_{n+1,b}\rangle\langle\Vert g_{n,rb}\Vert_S^2\rangle)",
            _RELEVANCE + " It governs one slice in each of the two cores that the bond joins.",
        ),
    },
}


def subscripted(symbol: str, index: int | None) -> str:
    return symbol if index is None else symbol + str(index + 1).translate(_SUBSCRIPTS)


def node_symbol(fit: Factorization, node: int) -> str:
    return "G" if node == len(fit.factors) else subscripted("G" if fit.model == "ring" else "U", node)


def update_symbol(fit: Factorization, report: Report) -> str:
    if report.update == "factor":
        return node_symbol(fit, report.mode or 0)
    symbols = {
        "core": "G",
        "lambda": subscripted("λ", report.mode),
        "beta": "β",
        "tau": "τ",
        "gauge": "rebalance",
    }
    return symbols.get(report.update or "", report.update or "")


def update_title(fit: Factorization, report: Report) -> str:
    titles = {
        "factor": "Core {}" if fit.model == "ring" else "Factor {}",
        "core": "Core {}",
        "lambda": "Relevance {}",
        "beta": "Core precision {}",
        "tau": "Noise precision {}",
        "gauge": "Rebalance",
        "prune": "Prune",
        None: f"End of iteration {report.iteration}",
    }
    return titles[report.update].format(update_symbol(fit, report))
