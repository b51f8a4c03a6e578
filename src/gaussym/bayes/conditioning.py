"""Condition a Gaussian prior on noisy linear observations of it."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, cast

from gaussym.algebra import Matrix, Scalar, block, together
from gaussym.bayes.distributions import (
    AbstractGaussian,
    Distribution,
    VariableNames,
    variable_names,
)
from gaussym.bayes.operands import Operand, alike, explicit, identity, when_singular, zeros
from gaussym.errors import ModelError
from gaussym.expressions.formula import fresh_name
from gaussym.model.evidence import Evidence
from gaussym.model.gaussian import Gaussian
from gaussym.model.infinite import showing_infinite
from gaussym.model.system import System


class Normal(NamedTuple):
    """θ ~ N(mean, covariance)."""

    mean: Operand
    covariance: Operand


def require_entries(*operands: Operand) -> list[Matrix]:
    """The operands, for a prior that is flat in part."""
    if not (matrices := explicit(*operands)):
        raise ModelError(
            "a prior_covariance with inf on part of its diagonal needs matrices with entries; "
            "with matrix symbols, make all of it finite or all of it inf"
        )
    return matrices


class Square(NamedTuple):
    """θᵀPθ − 2hᵀθ + r, with the `precision` P, the `information` h and the 1×1 `level` r."""

    precision: Operand
    information: Operand
    level: Operand

    def plus(self, other: "Square") -> "Square":
        p, h, r, q, g, s = alike(*self, *other)
        return Square(p + q, h + g, r + s)

    def times(self, n: Scalar) -> "Square":
        return Square(*(x * n for x in self))

    def normal(self) -> Normal:
        """N(P⁻¹h, P⁻¹), whose density is proportional to exp(−square/2)."""
        covariance = self.precision.inv()
        return Normal(covariance @ self.information, covariance)


class Data(NamedTuple):
    """values = design·θ + N(0, noise)."""

    design: Operand
    noise: Operand
    values: Operand

    def square(self, what: str) -> Square:
        """(y − Xθ)ᵀ Σ⁻¹ (y − Xθ). Messages call the noise `what`."""
        x, noise, y = alike(*self)
        with when_singular(f"{what} is singular, but a quadratic form needs its inverse"):
            weight = noise.inv()
        weighted = x.T @ weight
        return Square(weighted @ x, weighted @ y, y.T @ weight @ y)


class Batch(NamedTuple):
    """Some draws: their number, their mean ȳ, and their scatter Σᵢ (yᵢ − ȳ)(yᵢ − ȳ)ᵀ."""

    n: Scalar
    mean: Operand
    scatter: Operand


class Update(NamedTuple):
    """A prior for θ, and the data that it is conditioned on, if there are any.

    Results call θ by its `stem` and each of the data `datum`, and messages call their noise
    `noise_name`. With entries, this is the covariance form, in which neither the prior's covariance
    nor the noise needs an inverse. Matrix symbols get the precision form of the textbooks. The
    prior's variances are infinite at the `flat` places.
    """

    prior: Normal
    data: Data | None
    stem: str
    noise_name: str = "noise"
    flat: Sequence[int] = ()
    datum: str = "observation"

    def posterior(self, names: VariableNames) -> Distribution:
        """θ given the data."""
        if matrices := explicit(*self.prior, *self.data or ()):
            mean, covariance, *data = matrices
            labels = variable_names(self.stem, names, mean.shape[0])
            return _conditioned(mean, covariance, self.flat, data, [], labels, self.datum)
        mean_n, covariance_n = self._by_precisions()
        return AbstractGaussian({"Lambda_n": covariance_n, f"{self.stem}_n": mean_n})

    def predictive(self, design: Operand, noise: Operand, names: VariableNames) -> Distribution:
        """design·θ + N(0, noise), given the data."""
        if matrices := explicit(design, noise, *self.prior, *self.data or ()):
            z, errors, mean, covariance, *data = matrices
            labels = variable_names("y_new", names, z.shape[0])
            return _conditioned(mean, covariance, self.flat, data, [z, errors], labels, self.datum)
        mean_n, covariance_n, design, noise = alike(*self._by_precisions(), design, noise)
        earlier = {"Lambda_n": covariance_n, f"{self.stem}_n": mean_n}
        spread = design @ covariance_n @ design.T + noise
        return AbstractGaussian(earlier | {"Sigma_new": spread, "mu_new": design @ mean_n})

    def _by_precisions(self) -> Normal:
        if self.flat:
            require_entries(*self.prior, *self.data or ())
        elif self.data is None:
            return self.prior
        mean, covariance, *data = alike(*self.prior, *self.data or ())
        if explicit(mean):  # only the new rows are symbols
            posterior = self.posterior(None)
            return Normal(posterior.mean().named(None), posterior.covariance().named(None))
        belief = Data(identity(mean, mean.shape[0]), covariance, mean).square("prior_covariance")
        return belief.plus(Data(*data).square(self.noise_name)).normal()


def prior_matrices(prior: Normal | None, flat: Sequence[int]) -> dict[str, Operand]:
    """A prior by the names of its arguments. A wholly flat one has none."""
    if prior is None:
        return {}
    spread = showing_infinite(cast("Matrix", prior.covariance), flat)
    return {"prior_mean": prior.mean, "prior_covariance": spread}


def _conditioned(
    mean: Matrix,
    covariance: Matrix,
    flat: Sequence[int],
    data: list[Matrix],
    new: list[Matrix],
    names: tuple[str, ...],
    datum: str,
) -> Gaussian:
    """θ given the `data` X, Σ and y, if any. With a `new` design and noise, their rows instead."""
    size = covariance.shape[0]
    x, noise, y = data or [zeros(mean, 0, width) for width in (size, 0, 1)]
    z, new_noise = new or [zeros(mean, 0, width) for width in (size, 0)]
    design, parts = block([[x], [z]]), [covariance, noise, new_noise]
    count = design.shape[0]
    structure = block(
        [[identity(mean, size), zeros(mean, size, count)], [-design, identity(mean, count)]]
    )
    errors = block(
        [
            [a if i == j else zeros(mean, a.shape[0], b.shape[0]) for j, b in enumerate(parts)]
            for i, a in enumerate(parts)
        ]
    )
    intercepts = block([[mean], [zeros(mean, count, 1)]])
    observed = tuple(fresh_name(f"{datum} {i + 1}", names) for i in range(y.shape[0]))
    hidden = tuple(fresh_name(f"unknown {i + 1}", names) for i in range(size))
    variables = hidden + observed + names if new else names + observed
    # Without data the covariance is a result, such as that of least squares, and needs no check.
    build = partial(System.checked, flat=flat) if data or flat else System
    structure, errors = together(structure, errors)
    return Gaussian(build(variables, structure, errors, intercepts), names, Evidence(observed, y))
