"""The delta method: the large-sample variance ∇gᵀ I⁻¹ ∇g / n of an estimate g(θ̂)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import sqrt
from typing import TYPE_CHECKING, Any

import numpy as np

from gaussym.algebra import forms
from gaussym.algebra.budget import derivation
from gaussym.algebra.construction import zeros
from gaussym.algebra.layout import is_sequence
from gaussym.algebra.matrix import Matrix
from gaussym.algebra.scalar import Scalar
from gaussym.algebra.values import Value
from gaussym.analysis.arrays import NotPositiveDefiniteError, positive_inverse
from gaussym.analysis.identification import identify
from gaussym.analysis.information import (
    advising_values,
    fisher_information,
    information_array,
    read_point,
)
from gaussym.analysis.parameters import read_expression
from gaussym.analysis.points import UndecidableError
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.model.model import Model
from gaussym.model.system import ALL

if TYPE_CHECKING:
    from gaussym.algebra.exchange import Expr


@derivation
def delta_variance(
    model: Model, expression: Value, at: Mapping[Any, Value] | None = None, n: Value = "n"
) -> Expr:
    """The variance of an expression or defined name estimated from n observations.

    It is a formula or, at some values, a floating-point number over n. Parameters that the
    expression does not need may be unidentified.

    >>> import gaussym as gs
    >>> delta_variance(gs.ar1(1), "a"), delta_variance(gs.ar1(1), "v2", {"a": 1, "v2": 3}, n=100)
    (1/n, 0.0900000000000000)
    """
    size = _sample_size(model, n)
    if at is not None:
        (variance,) = _variances(model, [expression], at)
        return (Scalar(variance, model.backend) / size).to_sympy().evalf()
    if shared := [name for name in size.parameters if name in model.parameters]:
        raise ModelError(f"{shared[0]} is a parameter; name the sample size otherwise, as n='size'")
    basis, gradient = _gradients(model, [expression])
    with advising_values():
        information = fisher_information(model).take(basis, basis)
        linked = forms.dependencies(information, [j for _, j in gradient.nonzero()])
        none = zeros(1, 1, model.backend)
        form = forms.schur_complement(
            none, gradient.take(ALL, linked), information.take(linked, linked)
        )
        return (-form.scalar(0, 0) / size).to_sympy()


@derivation
def standard_errors(
    model: Model, at: Mapping[Any, Value], n: Value, of: Value | Iterable[Value] | None = None
) -> dict[str, float]:
    """Standard errors from the expected information: by default, of parameters and defined names.

    >>> import gaussym as gs
    >>> {k: round(x, 6) for k, x in standard_errors(gs.ar1(1), {"a": 1, "v2": 3}, n=100).items()}
    {'a': 0.1, 'v2': 0.3}
    """
    if (size := _sample_size(model, n)).parameters:
        raise ModelError(f"standard errors need a number for n, not {size}")
    if of is None:
        of = [*model.parameters, *model.definitions]
    asked = list(of) if is_sequence(of) else [of]
    count, variances = size.to_float(), _variances(model, asked, at)
    return {str(x): sqrt(variance / count) for x, variance in zip(asked, variances, strict=True)}


def _sample_size(model: Model, n: Value) -> Scalar:
    size = Scalar(n, model.backend)
    if not size.parameters and size.to_float() <= 0:
        raise ModelError(f"n = {size} counts the observations, so it must be above 0")
    return size


def _gradients(model: Model, expressions: list[Value]) -> tuple[list[int], Matrix]:
    """The positions of a basis of the parameters, and a gradient in those for each expression.

    Fixing the other parameters does not change the variance of what is identified.
    """
    values = [read_expression(model, x) for x in expressions]
    place = {name: k for k, name in enumerate(_basis(model, expressions))}
    cells = {
        (i, place[name]): x.diff(name)
        for i, x in enumerate(values)
        for name in x.parameters
        if name in place
    }
    basis = [k for k, name in enumerate(model.parameters) if name in place]
    return basis, Matrix.from_entries((len(values), len(basis)), cells, model.backend)


def _basis(model: Model, expressions: list[Value]) -> tuple[str, ...]:
    try:
        found = identify(model, expressions)
    except UndecidableError:
        return model.parameters  # inverting the whole information then decides
    if loose := [str(x) for x in expressions if not found.expressions[str(x)]]:
        raise SingularMatrixError(
            f"no variance exists for {listing(loose)}, which the observed moments are not known to "
            "identify; see identify(), and fix a parameter or ask for what is identified"
        )
    return found.basis


def _variances(model: Model, expressions: list[Value], at: Mapping[Any, Value]) -> list[float]:
    values = read_point(model, at)
    information = information_array(model, values)
    basis, gradients = _gradients(model, expressions)
    try:
        inverse = positive_inverse(information[np.ix_(basis, basis)])
    except NotPositiveDefiniteError as error:
        raise SingularMatrixError(
            "the information is singular at these values, where the moments do not tell "
            f"{model.parameters[basis[error.position]]} from the other parameters; choose other "
            "values, such as coefficients that are not 0"
        ) from None
    rows = gradients.to_numpy(values)
    with np.errstate(all="ignore"):
        variances = np.maximum((rows @ inverse * rows).sum(axis=1), 0)
    for k in np.flatnonzero(~np.isfinite(variances))[:1]:
        raise ModelError(f"the variance of {expressions[k]} is too large for a float; rescale it")
    return list(variances.tolist())
