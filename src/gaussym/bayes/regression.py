"""Bayesian linear regression with known noise."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from gaussym.algebra import BackendLike, MatrixLike, Scalar, check_labels
from gaussym.bayes.conditioning import Data, Normal, Update, prior_matrices
from gaussym.bayes.display import Listed
from gaussym.bayes.distributions import Distribution, VariableNames, variable_names
from gaussym.bayes.operands import Operand, Size, alike, explicit, identity, when_singular
from gaussym.bayes.reader import Reader, axes_of, is_one_value, require_shape, with_width
from gaussym.errors import ModelError
from gaussym.model.gaussian import Gaussian
from gaussym.model.infinite import is_infinite
from gaussym.model.system import System
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr


class BayesianRegression(Listed):
    """y = Xβ + e, with e ~ N(0, Σ) and the prior β ~ N(β₀, Λ₀).

    One value as the `noise` or the `prior_covariance` is that multiple of the identity. Without
    a `prior_covariance` the prior is flat, as it is where its diagonal has inf. Without a
    `prior_mean` it is centred at 0.

    >>> ridge = BayesianRegression(["x1", "x2"], ["y1", "y2"], "s2", prior_covariance="t2")
    >>> ridge.posterior().mean()["beta1"]
    (t2*x1*y1 + t2*x2*y2)/(s2 + t2*x1**2 + t2*x2**2)
    """

    @derivation
    def __init__(
        self,
        design: MatrixLike,
        response: MatrixLike,
        noise: MatrixLike,
        prior_mean: MatrixLike | None = None,
        prior_covariance: MatrixLike | None = None,
        backend: BackendLike = None,
    ) -> None:
        read = Reader.of(backend, prior_mean, design, response, noise, prior_covariance)
        # New rows are other observations, so later calls are held to the coefficients' labels only.
        self._reader = Reader(read.backend, axes_of(design)[1:]).noting(
            prior_mean, prior_covariance
        )
        x = read.matrix("design", design)
        rows, size = x.shape
        y = read.column("response", response, rows, design=x)
        if is_infinite(prior_covariance):
            prior_mean, prior_covariance = None if is_one_value(prior_mean) else prior_mean, None
        mean = read.mean("prior_mean", prior_mean, size, design=x)
        x, y, mean = alike(x, y, mean)
        spread, self._flat = [], list[int]()
        if prior_covariance is not None:
            finite, self._flat = self._reader.prior("prior_covariance", prior_covariance)
            spread = [self._sized("prior_covariance", prior_covariance, finite, x, size)]
        x, errors, y, *prior = alike(x, self._covariance("noise", noise, x, rows), y, mean, *spread)
        self._data, self._prior = Data(x, errors, y), Normal(*prior) if spread else None
        self._variance = Scalar(noise, read.backend) if is_one_value(noise) else None

    @derivation
    def posterior(self, names: VariableNames = None) -> Distribution:
        """β given y, in the variables beta1, beta2, …

        Λₙ = (Λ₀⁻¹ + XᵀΣ⁻¹X)⁻¹,   βₙ = Λₙ (Λ₀⁻¹β₀ + XᵀΣ⁻¹y)

        >>> BayesianRegression([[1, 0], [1, 1], [1, 2]], [1, 3, 2], "s2").posterior().mean()[1]
        1/2
        """
        if self._prior and self._sums and (matrices := explicit(*self._prior, *self._sums)):
            mean, spread, gram, noise, cross = matrices
            if self._variance and not (spread.parameters or noise.parameters or self._flat):
                # The normal equations times σ²Λ₀ are A β = σ²β₀ + Λ₀Xᵀy, with A = σ²I + Λ₀XᵀX. As
                # the equations of a Gaussian, they are half the size of those that condition.
                variance, size = self._variance, gram.shape[0]
                a = identity(gram, size) * variance + spread @ gram
                errors, intercepts = a @ spread * variance, mean * variance + spread @ cross
                return Gaussian(System(variable_names("beta", names, size), a, errors, intercepts))
        return self._update.posterior(names)

    @derivation
    def predictive(
        self, design: MatrixLike, noise: MatrixLike | None = None, names: VariableNames = None
    ) -> Distribution:
        """The responses at new rows Z, N(Zβₙ, ZΛₙZᵀ + noise), in y_new1, y_new2, …

        The noise is that of the fit by default, if that is one value. 0 gives the fitted line.

        >>> BayesianRegression([[1, 0], [1, 1]], [1, 3], 1).predictive([1, "x"]).mean()[0]
        2*x + 1
        """
        x, (down, across) = self._data.design, axes_of(design)
        self._reader.noting_axes([across or down])  # a series is one row
        check_labels([design, noise])
        new, _ = alike(with_width(self._reader.matrix("the new design", design), x.shape[1]), x)
        require_shape("the new design", new, (new.shape[0], x.shape[1]), design=x)
        if noise is None and (noise := self._variance) is None:
            raise ModelError("the fit's noise is a matrix, so give the noise of the new responses")
        errors = self._covariance("noise", noise, new, new.shape[0])
        return self._update.predictive(new, errors, names)

    @derivation
    def log_marginal_likelihood(self) -> Expr:
        """log N(y; Xβ₀, XΛ₀Xᵀ + Σ): the density of y with β integrated out.

        A flat prior counts as the density 1, which gives the restricted likelihood.

        >>> BayesianRegression([2], ["y"], 1, prior_covariance=1).log_marginal_likelihood()
        -y**2/10 - log(2*pi)/2 - log(5)/2
        """
        from gaussym.bayes.marginal import of_regression

        return of_regression(self._prior, self._flat, self._data)

    def _title(self) -> str:
        return "Bayesian regression" if self._prior else "Bayesian regression with a flat prior"

    def _matrices(self) -> dict[str, Operand]:
        x, noise, y = self._data
        if self._variance is not None:
            noise = self._reader.matrix("noise", self._variance)
        return {"design": x, "response": y, "noise": noise} | prior_matrices(
            self._prior, self._flat
        )

    @cached_property
    def _sums(self) -> Data | None:
        """Xᵀy ~ N(Gβ, σ²G) with G = XᵀX, which says all that many rows of numbers say about β."""
        if not (matrices := explicit(*self._data)) or not self._variance:
            return None
        x, _, y = matrices
        rows, size = x.shape
        if x.parameters or rows <= size or (gram := x.T @ x).rank() < size:
            return None
        return Data(gram, gram * self._variance, x.T @ y)

    @cached_property
    def _update(self) -> Update:
        if self._prior:
            return Update(self._prior, self._sums or self._data, "beta", flat=self._flat)
        return Update(self._least_squares(), None, "beta")

    def _least_squares(self) -> Normal:
        """N((XᵀΣ⁻¹X)⁻¹XᵀΣ⁻¹y, (XᵀΣ⁻¹X)⁻¹)."""
        if self._sums and self._variance:
            inverse = self._sums.design.inv()
            return Normal(inverse @ self._sums.values, inverse * self._variance)
        square = self._data.square("noise")
        with when_singular(
            "the columns of design are linearly dependent, so under a flat prior the data do not "
            "determine the coefficients; give a prior_covariance, or drop a column"
        ):
            return square.normal()

    def _covariance(self, what: str, given: MatrixLike, design: Operand, size: Size) -> Operand:
        return self._sized(what, given, self._reader.covariance(what, given), design, size)

    def _sized(
        self, what: str, given: MatrixLike, matrix: Operand, design: Operand, size: Size
    ) -> Operand:
        """The matrix that was read from what was `given`; for one value, that multiple of I."""
        if is_one_value(given):
            return identity(design, size) * Scalar(given, self._reader.backend)
        require_shape(what, matrix, (size, size), design=design)
        return matrix
