"""The published models in their authors' own symbols.

The numbers are those of Gui's thesis. Where it is wrong, or holds only for a complete tensor, the equation is
the one that is computed, and the words say what differs. Tao and Zhao's slides number nothing.
"""

from dataclasses import replace

from tensorstudio.models.notation import RELEVANCE, Explanation, Notation, gaussian_update

_A, _U, _G = r"\mathbf{a}", r"\mathbf{u}", r"\mathbf{G}"
_Y, _ROW = r"\mathcal{Y}", r"_{i_n}^{(n)}"
_OTHERS = r"\mathbf{A}_{i_n}^{(\backslash n)"
_HALF = r"\frac{1}{2}\,"
_OF_ROW = r"\Sigma_{\mathbf{i}\in\Omega(i_n)}\,"
_KNOWN = r"\Sigma_{\mathbf{i}\in\Omega}\,"
_BOUND = (
    r"\mathcal{L}(q)=\int q(\Theta)\,\ln\,\{p(\mathcal{Y}_\Omega,\Theta)\,/\,q(\Theta)\}\,d\Theta"
    r"\ \leq\ \ln p(\mathcal{Y}_\Omega)"
)
_SWEEP = "An iteration updates each part of q in turn with the rest held, so the bound cannot fall."


def _mean(of: str) -> str:
    return rf"\mathrm{{\mathbb{{E}}}}[{of}]\,"


def _angled(of: str) -> str:
    return rf"\langle {of}\rangle\,"


def _numbered(line: str, number: str) -> str:
    return rf"{line}\qquad({number})"


_TAU, _LAMBDA_N = _mean(r"\tau"), _mean(r"\mathbf{\Lambda}^{(n)}")
_MISFIT = r"\Vert\mathcal{Y}-\mathcal{X}\Vert_\Omega^2"

CP_PAPER = Notation(
    updates={
        None: Explanation(
            (
                _numbered(
                    rf"{_Y}_{{i_1\ldots i_N}}\sim\mathcal{{N}}(\langle{_A}_{{i_1}}^{{(1)}},\ldots,"
                    rf"{_A}_{{i_N}}^{{(N)}}\rangle,\ \tau^{{-1}})",
                    "2.3",
                ),
                _numbered(rf"{_A}{_ROW}\sim\mathcal{{N}}(\mathbf{{0}},\mathbf{{\Lambda}}^{{-1}})", "2.4")
                + _numbered(r"\qquad\lambda_r\sim\mathrm{Ga}(c_0,d_0)", "2.5"),
                _numbered(_BOUND, "2.9"),
            ),
            _SWEEP,
        ),
        "factor": Explanation(
            (
                rf"\tilde{{{_A}}}{_ROW}={_TAU}\mathbf{{V}}{_ROW}\,"
                + _mean(_OTHERS + "T}")
                + r"\mathbf{y}_{i_n}",
                _numbered(
                    rf"\mathbf{{V}}{_ROW}=({_TAU}{_mean(_OTHERS + 'T}' + _OTHERS + '}')}+"
                    + _mean(r"\mathbf{\Lambda}")
                    + ")^{-1}",
                    "2.12",
                ),
            ),
            "Each row is a regression on the Khatri-Rao product of the other factors (2.13). The thesis has "
            "no gaps; here a row sees only its known values y, and so has its own covariance V.",
        ),
        "lambda": Explanation(
            (
                rf"c_M^r=c_0+{_HALF}\Sigma_n\,I_n\qquad" + _mean(r"\lambda_r") + r"=c_M^r\,/\,d_M^r",
                _numbered(
                    rf"d_M^r=d_0+{_HALF}\Sigma_n\,(\tilde{{{_A}}}_r^{{(n)T}}\,\tilde{{{_A}}}_r^{{(n)}}"
                    rf"+\Sigma_{{i_n}}(\mathbf{{V}}{_ROW})_{{rr}})",
                    "2.15,\\ 2.16",
                ),
            ),
            RELEVANCE + " With gaps the rows' covariances differ, so they are summed.",
        ),
        "tau": Explanation(
            (
                rf"a_M=a_0+{_HALF}|\Omega|\qquad{_TAU}=a_M\,/\,b_M",
                _numbered(rf"b_M=b_0+{_HALF}{_mean(_MISFIT)}", "2.18"),
            ),
            "Only the known values Ω count, where the thesis has all of them. For a plain tensor τ is capped "
            "until the fit first settles.",
        ),
    },
    letter="A",
    hyperpriors=("c₀, d₀", "a₀, b₀"),
    source="thesis",
)

_CORE_SQUARES = _mean(r"\mathrm{vec}(\mathcal{G}_{r_n}^{\,2})^T")
_OUTER = _mean(rf"{_U}{_ROW}{_U}_{{i_n}}^{{(n)T}}")
_BETA = _mean(r"\beta")
_LARGE_CORE = gaussian_update(rf"{_BETA}\,⊗_n{_LAMBDA_N}", "core")

TUCKER_PAPER = Notation(
    updates={
        None: Explanation(
            (
                _numbered(
                    rf"{_Y}_{{\mathbf{{i}}}}\sim\mathcal{{N}}((\,⊗_n{_U}_{{i_n}}^{{(n)T}})\,"
                    r"\mathrm{vec}(\mathcal{G}),\ \tau^{-1})",
                    "3.4",
                ),
                _numbered(
                    r"\mathrm{vec}(\mathcal{G})\sim\mathcal{N}(\mathbf{0},(\beta\,⊗_n\mathbf{\Lambda}^{(n)})"
                    rf"^{{-1}})\quad{_U}{_ROW}\sim\mathcal{{N}}(\mathbf{{0}},\mathbf{{\Lambda}}^{{(n)-1}})",
                    "3.5",
                ),
                _numbered(_BOUND, "2.9"),
            ),
            _SWEEP,
        ),
        "core": replace(
            _LARGE_CORE,
            words="This core is too large for the covariance of (3.8), so its entries are independent under "
            "q. Its means move towards μ, which is (3.7), by conjugate gradients.",
            with_covariance=Explanation(
                (
                    _numbered(
                        rf"\mathrm{{vec}}(\tilde{{\mathcal{{G}}}})={_TAU}\mathbf{{\Sigma}}_G\ {_KNOWN}"
                        rf"{_Y}_{{\mathbf{{i}}}}\,⊗_n{_mean(_U + _ROW)}",
                        "3.7",
                    ),
                    _numbered(
                        rf"\mathbf{{\Sigma}}_G=\{{{_BETA}\,⊗_n{_LAMBDA_N}+{_TAU}{_KNOWN}\,⊗_n{_OUTER}\}}"
                        "^{-1}",
                        "3.8",
                    ),
                ),
                "The whole core is one regression on the known values Ω, with one covariance.",
            ),
        ),
        "factor": Explanation(
            (
                _numbered(
                    rf"\tilde{{{_U}}}{_ROW}={_TAU}\mathbf{{\Psi}}{_ROW}\,{_mean(_G + '_{(n)}')}{_OF_ROW}"
                    rf"{_Y}_{{\mathbf{{i}}}}\,⊗_{{k\neq n}}{_mean(_U + '_{i_k}^{(k)}')}",
                    "3.10",
                ),
                _numbered(
                    rf"\mathbf{{\Psi}}{_ROW}=\{{{_LAMBDA_N}+{_TAU}"
                    + _mean(rf"{_G}_{{(n)}}\mathbf{{\Phi}}{_ROW}{_G}_{{(n)}}^T")
                    + r"\}^{-1}",
                    "3.11",
                ),
                _numbered(
                    rf"\mathbf{{\Phi}}{_ROW}={_OF_ROW}\,⊗_{{k\neq n}}"
                    + _mean(rf"{_U}_{{i_k}}^{{(k)}}{_U}_{{i_k}}^{{(k)T}}"),
                    "3.12",
                ),
            ),
            "Corrected: the sums run over the row's own known values Ω(iₙ), and (3.12) takes expectations.",
        ),
        "lambda": Explanation(
            (
                _numbered(
                    rf"\tilde{{a}}_{{r_n}}^{{(n)}}=a_0^\lambda+{_HALF}(I_n+\Pi_{{k\neq n}}R_k)\qquad"
                    + _mean(r"\lambda_{r_n}^{(n)}")
                    + r"=\tilde{a}\,/\,\tilde{b}",
                    "3.15",
                ),
                rf"\tilde{{b}}_{{r_n}}^{{(n)}}=b_0^\lambda+{_HALF}"
                + _mean(rf"{_U}_{{\cdot r_n}}^{{(n)T}}{_U}_{{\cdot r_n}}^{{(n)}}")
                + rf"+{_HALF}{_BETA}{_CORE_SQUARES}\,⊗_{{k\neq n}}"
                + _mean(r"\lambda^{(k)}"),
            ),
            RELEVANCE + " Corrected: the entries of the core's slice are squared.",
        ),
        "beta": Explanation(
            (
                rf"\tilde{{a}}^\beta=a_0^\beta+{_HALF}\Pi_nR_n\qquad{_BETA}=\tilde{{a}}^\beta/\,\tilde{{b}}^\beta",
                rf"\tilde{{b}}^\beta=b_0^\beta+{_HALF}"
                + _mean(r"\mathrm{vec}(\mathcal{G}^{\,2})^T")
                + r"\,⊗_n"
                + _mean(r"\lambda^{(n)}"),
            ),
            "The thesis gives the prior of β in (3.5), but not this update, which follows from it.",
        ),
        "tau": Explanation(
            (
                rf"\tilde{{a}}^\tau=a_0^\tau+{_HALF}|\Omega|\qquad{_TAU}=\tilde{{a}}^\tau/\,\tilde{{b}}^\tau",
                rf"\tilde{{b}}^\tau=b_0^\tau+{_HALF}{_mean(_MISFIT)}",
            ),
            "The thesis gives the prior of τ in (3.5), but not this update, which is as (2.18). For a plain "
            "tensor τ is capped until the fit first settles.",
        ),
    },
    source="thesis",
)

_SLICE, _REST = _G + "^{(d)}[i_d]", r"\Sigma_{\mathbf{i}\in\Omega(i_d)}\,"
_RULE = "The slides give the rule ln q*(Θⱼ) = ⟨ln p(Y, Θ)⟩ + const, and this is its outcome."


def _squares(core: str, place: str, bond: str) -> str:
    """One end's term in the rate of a bond's precision."""
    return r"\Sigma_{i,s}\," + _angled(f"u_s^{{({bond})}}") + _angled(rf"{_G}^{{({core})}}[i]_{{{place}}}^2")


RING_PAPER = Notation(
    updates={
        None: Explanation(
            (
                rf"y_{{\mathbf{{i}}}}\sim\mathcal{{N}}(\mathrm{{tr}}({_G}^{{(1)}}[i_1]\cdots{_G}^{{(D)}}[i_D]),"
                r"\ \tau^{-1})\qquad\tau\sim\Gamma(c_0,d_0)",
                rf"{_SLICE}\sim\mathcal{{MN}}(0,\mathbf{{U}}^{{(d)-1}},\mathbf{{U}}^{{(d+1)-1}})\qquad "
                r"u_r^{(d)}\sim\Gamma(a_0,b_0)",
                _BOUND,
            ),
            "Corrected: U = diag(u) holds precisions, so the covariances are inverses. The plots call u λ.",
        ),
        "factor": Explanation(
            (
                _angled(rf"\mathrm{{vec}}\,{_SLICE}")
                + "="
                + _angled(r"\tau")
                + rf"\mathbf{{V}}\ {_REST}y_{{\mathbf{{i}}}}\,"
                + _angled(r"\mathbf{g}")
                + rf"\qquad\mathbf{{g}}=\mathrm{{vec}}\,({_G}^{{\neq d}}[\bar{{\mathbf{{i}}}}_{{-d}}])^\top",
                r"\mathbf{V}=("
                + _angled(r"\tau")
                + _REST
                + _angled(r"\mathbf{g}\,\mathbf{g}^\top")
                + "+"
                + _angled(r"\mathbf{U}^{(d+1)}")
                + r"\otimes"
                + _angled(r"\mathbf{U}^{(d)}")
                + ")^{-1}",
            ),
            _RULE + " Each slice is a regression on the rest of the ring, with its own covariance V.",
        ),
        "lambda": Explanation(
            (
                rf"a=a_0+{_HALF}(I_dR_{{d+1}}+I_{{d-1}}R_{{d-1}})\qquad\langle u_r^{{(d)}}\rangle=a\,/\,b",
                rf"b=b_0+{_HALF}{_squares('d', 'rs', 'd+1')}+{_HALF}{_squares('d-1', 'sr', 'd-1')}",
            ),
            _RULE
            + " u, which the plots call λ, governs a slice in each of the two cores that the bond joins.",
        ),
        "tau": Explanation(
            (
                rf"c=c_0+{_HALF}|\Omega|\qquad\langle\tau\rangle=c\,/\,d",
                rf"d=d_0+{_HALF}{_angled(_MISFIT)}",
            ),
            _RULE + " For a plain tensor τ is capped until the fit first settles.",
        ),
    },
    letter="G",
    part="Core",
    rank_word="bond",
    precision="u",
    hyperpriors=("a₀, b₀", "c₀, d₀"),
    source="slides",
)
