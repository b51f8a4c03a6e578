"""The spectral density and the long-run variance, from G(z) = Σₖ Cov(x[t], y[t+k]) zᵏ.

With x = Hₓ(z) e and y = H_y(z) e, that is G(z) = H_y(z) Ω(z) Hₓ(1/z)ᵀ.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import sympy

from gaussym.algebra import Scalar
from gaussym.algebra.short.shorten import shortened_expressions
from gaussym.algebra.short.trees import SCREEN_WORK
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError, listing
from gaussym.expressions.formula import Formula
from gaussym.timeseries.closed_form.assemble import Assembler
from gaussym.timeseries.closed_form.conditions import Stability
from gaussym.timeseries.closed_form.derive import ClosedForms
from gaussym.timeseries.closed_form.verify import verify_values
from gaussym.timeseries.general_formula import GeneralFormula, better
from gaussym.timeseries.lag_polynomials import (
    at,
    coefficients,
    common_denominator,
    conjugate,
    factors,
    is_polynomial,
)
from gaussym.timeseries.transfer import Transfer

_TEST_FREQUENCIES = 1, 2  # in radians, so that no multiple of them is a multiple of π


def spectral_density(forms: ClosedForms, x: str, y: str, omega: Expr) -> GeneralFormula:
    """G(exp(−iω))/2π, as a sum over the errors, with each lag polynomial p as |p|² in cosines."""
    assumed, assembler = _assumed(forms, x, y, "spectral density"), Assembler(forms)
    speller = _OnTheCircle(assembler, omega)
    numerators: dict[Formula, list[Expr]] = {}
    for term, responses in _by_error(forms.transfer, x, y):
        below = common_denominator(responses, forms.backend)
        above = speller.factored(term * below * conjugate(below), responses[0] * below)
        numerators.setdefault(below.formula(), []).append(above)
    fractions = (
        sympy.Add(*terms) / speller.squared(Scalar(below, forms.backend))
        for below, terms in numerators.items()
    )
    value = sympy.Mul(sympy.S.Half, 1 / sympy.pi, sympy.Add(*fractions))
    names = list(dict.fromkeys((x, y)))
    formula = assembler.finished("Spectrum", names, value, assumed=assumed, arguments=[omega])
    unrolled = forms.transfer.unrolled_generating_function(x, y)
    top, bottom = (
        sum(c.to_sympy() * sympy.exp(-sympy.I * k * omega) for k, c in coefficients(p).items())
        for p in (unrolled.numerator, unrolled.denominator)
    )
    expected = top / bottom / (2 * sympy.pi)
    verify_values(forms.dynamics, formula, [({omega: w}, expected) for w in _TEST_FREQUENCIES])
    return formula


def long_run_variance(forms: ClosedForms, x: str, y: str) -> GeneralFormula:
    """G(1) = Σₖ Cov(x[t], y[t+k])."""
    assumed, assembler = _assumed(forms, x, y, "finite long-run variance"), Assembler(forms)
    terms = (at(term, 1) for term, _ in _by_error(forms.transfer, x, y))
    value = assembler.value(sum(terms, Scalar(0, forms.backend)))
    moment, names = ("LongRunVar", [x]) if x == y else ("LongRunCov", [x, y])
    formula = assembler.finished(moment, names, value, assumed=assumed)
    expected = at(forms.transfer.unrolled_generating_function(x, y), 1)
    verify_values(forms.dynamics, formula, [({}, expected.to_sympy())])
    return formula


def _assumed(forms: ClosedForms, x: str, y: str, what: str) -> Stability:
    assumed = forms.long_run.stability(*dict.fromkeys((x, y)))
    if lasting := forms.long_run.lasting_inputs(x, y):
        raise ModelError(
            f"the covariances of {x} never die out, since they share {listing(lasting)} at every "
            f"lag, so there is no {what}; set the variance of {listing(lasting)} to 0 with subs"
        )
    return assumed


def _by_error(transfer: Transfer, x: str, y: str) -> Iterator[tuple[Scalar, list[Scalar]]]:
    """The term of G for each variance and each covariance, with the responses that are in it."""
    left, right = transfer.from_errors(y), transfer.from_errors(x)
    for pair in sorted({tuple(sorted(cell)) for cell in transfer.noise}):
        cells = [(i, j) for i, j in dict.fromkeys([pair, pair[::-1]]) if i in left and j in right]
        if term := sum(left[i] * transfer.noise[i, j] * conjugate(right[j]) for i, j in cells):
            yield term, [h for i, j in cells for h in (left[i], right[j])]


class _OnTheCircle:
    """Writes polynomials in z and 1/z at z = exp(−iω)."""

    def __init__(self, assembler: Assembler, omega: Expr) -> None:
        self.assembler, self.omega = assembler, omega

    def squared(self, polynomial: Scalar) -> Expr:
        """|p|², factor by factor."""
        return self.factored(polynomial * conjugate(polynomial), polynomial)

    def factored(self, x: Scalar, hint: Scalar) -> Expr:
        """x, with |f|² taken out for each factor f of `hint` for which that is possible."""
        squares = []
        for f in _rejoined(f for f, power in factors(hint.numerator) for _ in range(power)):
            while is_polynomial(rest := x / (square := f * conjugate(f))):
                squares.append(self._waves(square))
                x = rest
        return sympy.Mul(sympy.factor_terms(self._waves(x), clear=False), *squares)

    def _waves(self, x: Scalar) -> Expr:
        """Σ cₖ zᵏ = c₀ + Σ (cₖ + c₋ₖ) cos kω − i Σ (cₖ − c₋ₖ) sin kω."""
        c, zero, value = coefficients(x), x * 0, self._coefficient
        real, imaginary = [value(c.get(0, zero))], []
        for k in sorted({abs(k) for k in c} - {0}):
            ahead, behind = c.get(k, zero), c.get(-k, zero)
            real.append(value(ahead + behind) * sympy.cos(k * self.omega))
            imaginary.append(value(behind - ahead) * sympy.sin(k * self.omega))
        return sympy.Add(*real, sympy.I * sympy.Add(*imaginary))

    def _coefficient(self, x: Scalar) -> Expr:
        value = self.assembler.value(x)
        return better(value, shortened_expressions([value], steps=SCREEN_WORK // 8)[0])


def _rejoined(polynomials: Iterable[Scalar]) -> list[Scalar]:
    """Factors that start with 1, multiplied where that makes none longer, as those of 1 − z¹²."""

    def length(p: Scalar) -> int:
        return len(coefficients(p))

    found = [p if at(p, 0).parameters else p / at(p, 0) for p in polynomials]
    while True:
        for (i, p), (j, q) in combinations(enumerate(found), 2):
            if length(p * q) <= max(length(p), length(q)):
                found[i] = p * found.pop(j)
                break
        else:
            return found
