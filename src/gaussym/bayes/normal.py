"""The conjugate analysis of a normal mean, with known covariance."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING, cast

from gaussym.algebra import BackendLike, MatrixLike, Scalar, Value, backend_of
from gaussym.bayes.conditioning import Batch, Data, Normal, Update, prior_matrices
from gaussym.bayes.display import Listed
from gaussym.bayes.distributions import AbstractGaussian, Distribution, VariableNames
from gaussym.bayes.operands import Operand, alike, identity, zeros
from gaussym.bayes.reader import Reader, is_one_value, require_shape
from gaussym.errors import ImproperError, ModelError
from gaussym.model.infinite import is_infinite
from gaussym.resources.budget import derivation

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr


class _Default(str):
    """Reads as the plain string, but can be told from one that the user passed."""


_N = _Default("n")


class NormalMean(Listed):
    """An unknown μ ~ N(μ₀, Λ₀), and what has been observed of the draws yᵢ ~ N(μ, Σ).

    A `prior_covariance` of None or inf is the flat prior, and inf on its diagonal makes that entry
    of μ flat. A `prior_mean` of None is 0.

    >>> NormalMean(0, "t2", "s2").observe("y1").observe("y2").posterior().mean()[0]
    (t2*y1 + t2*y2)/(s2 + 2*t2)
    """

    @derivation
    def __init__(
        self,
        prior_mean: MatrixLike | None,
        prior_covariance: MatrixLike | None,
        covariance: MatrixLike,
        backend: BackendLike = None,
    ) -> None:
        self._reader = read = Reader.of(backend, prior_mean, prior_covariance, covariance)
        self._noise = noise = read.covariance("covariance", covariance)
        self._flat: list[int] = []
        if prior_covariance is None or is_infinite(prior_covariance):
            self._prior = None
            if not is_one_value(prior_mean):
                read.mean("prior_mean", prior_mean, noise.shape[0], covariance=noise)
        else:
            spread, self._flat = read.prior("prior_covariance", prior_covariance)
            mean = read.mean("prior_mean", prior_mean, spread.shape[0], prior_covariance=spread)
            require_shape("covariance", noise, spread.shape, prior_covariance=spread)
            self._prior = Normal(mean, spread)
        self._batches: tuple[Batch, ...] = ()
        self._count = Scalar(0, read.backend)
        self._has_default_count, self._has_scatter = False, True

    @derivation
    def observe(self, *observations: MatrixLike) -> NormalMean:
        """The state after these further draws, each a column.

        >>> NormalMean(0, 1, 1).observe(1, 5).posterior().mean()[0]
        2
        """
        one, none = Scalar(1, self._reader.backend), zeros(self._noise, *self._noise.shape)
        draws = (self._column(f"observation {i + 1}", y) for i, y in enumerate(observations))
        return self._after([Batch(one, y, none) for y in draws], observations)

    @derivation
    def observe_mean(
        self, sample_mean: MatrixLike, n: Value = _N, scatter: MatrixLike | None = None
    ) -> NormalMean:
        """The state after n further draws with mean ȳ.

        Only the marginal likelihood needs their scatter, Σᵢ (yᵢ − ȳ)(yᵢ − ȳ)ᵀ.

        >>> NormalMean(0, 1, 1).observe_mean("ybar").posterior().mean()[0]
        n*ybar/(n + 1)
        """
        average, noise = self._column("sample_mean", sample_mean), self._noise
        spread = zeros(noise, *noise.shape)
        if scatter is not None:
            spread = self._reader.covariance("scatter", scatter)
            require_shape("scatter", spread, noise.shape, covariance=noise)
        try:
            count = Scalar(str(n) if n is _N else n, self._reader.backend)
        except ModelError as error:
            raise ModelError(f"in n: {error}") from None
        if not count.parameters and count.to_float() < 0:
            raise ModelError(f"n = {count} is negative: it counts the observations")
        batches = [Batch(count, average, spread)] if count else []
        result = self._after(batches, (sample_mean, scatter), default_count=n is _N)
        result._has_scatter &= scatter is not None or count in (0, 1)
        return result

    @derivation
    def posterior(self, names: VariableNames = None) -> Distribution:
        """μ given the draws, in the variables mu1, mu2, …

        Λₙ = (Λ₀⁻¹ + nΣ⁻¹)⁻¹,   μₙ = Λₙ (Λ₀⁻¹μ₀ + nΣ⁻¹ȳ)

        >>> NormalMean(0, "t2", 1).observe("y").posterior().cov("mu1", "mu1")
        t2/(t2 + 1)
        """
        return self._update().posterior(names)

    @derivation
    def predictive(self, names: VariableNames = None) -> Distribution:
        """The next draw, N(μₙ, Λₙ + Σ), in the variables y_new1, y_new2, …

        >>> NormalMean(0, 1, 1).observe("y").predictive().cov("y_new1", "y_new1")
        3/2
        """
        update = self._update()
        noise, _ = alike(self._noise, update.prior.mean)
        return update.predictive(identity(noise, noise.shape[0]), noise, names)

    @derivation
    def log_marginal_likelihood(self) -> Expr:
        """log p(y₁, …, yₙ), with μ integrated out. With S the scatter and r = ȳ − μ₀, it is

        −½ [nd log 2π + (n − 1) log|Σ| + log|Σ + nΛ₀| + n rᵀ(Σ + nΛ₀)⁻¹r + tr(Σ⁻¹S)]

        A flat prior counts as the density 1, which gives the restricted likelihood.

        >>> NormalMean(0, 1, 1).observe("y").log_marginal_likelihood()
        -y**2/4 - log(2*pi)/2 - log(2)/2
        """
        if not self._has_scatter:
            raise ModelError(
                "the marginal likelihood depends on the spread of the observations; give "
                "observe_mean their scatter, or give them one by one to observe"
            )
        from gaussym.bayes.marginal import of_normal_mean

        return of_normal_mean(self._prior, self._flat, self._noise, self._batches)

    def _title(self) -> str:
        kind = "Normal mean" if self._prior else "Normal mean with a flat prior"
        return f"{kind}, after n = {self._count} draws"

    def _matrices(self) -> dict[str, Operand]:
        return prior_matrices(self._prior, self._flat) | {"covariance": self._noise}

    def _column(self, what: str, given: MatrixLike) -> Operand:
        return self._reader.column(what, given, self._noise.shape[0], covariance=self._noise)

    def _after(
        self, batches: list[Batch], arguments: tuple[object, ...], default_count: bool = False
    ) -> NormalMean:
        result = copy(self)
        result._reader = self._reader.noting(*arguments)
        result._batches = (*self._batches, *batches)
        result._count = sum((batch.n for batch in batches), self._count)
        result._has_default_count |= default_count
        if result._has_default_count and any(_N in x.parameters for x in result._operands()):
            raise ModelError(
                "n is the default name of the number of draws, but another argument has a symbol "
                "n too; name the count, as in n='count', or pass n='n' if they are the same"
            )
        return result

    def _operands(self) -> list[Operand]:
        data = (x for batch in self._batches for x in (batch.mean, batch.scatter))
        return [self._noise, *(self._prior or ()), *data]

    def _update(self) -> Update:
        noise, count = alike(*self._operands())[0], self._count
        total = zeros(noise, noise.shape[0], 1)
        for batch in self._batches:
            total += alike(batch.mean * batch.n, noise)[0]
        if self._prior:
            # In terms of the sum nȳ ~ N(nμ, nΣ), no entry has n in a denominator.
            data = Data(identity(noise, noise.shape[0]) * count, noise * count, total)
            mean, spread, _ = alike(*self._prior, noise)
            seen = data if count else None
            return Update(Normal(mean, spread), seen, "mu", "covariance", self._flat, "total")
        if not count:
            raise ImproperError(
                "a flat prior with no observations is no distribution; give a prior_covariance, "
                "or n of 1 or more"
            )
        return Update(Normal(total * (1 / count), noise * (1 / count)), None, "mu")


@derivation
def normal_posterior(
    prior_mean: MatrixLike | None,
    prior_covariance: MatrixLike | None,
    covariance: MatrixLike,
    sample_mean: MatrixLike,
    n: Value = _N,
    names: VariableNames = None,
    backend: BackendLike = None,
) -> Distribution:
    """The distribution of μ ~ N(μ₀, Λ₀) given the mean ȳ of n draws from N(μ, Σ).

        Λₙ = (Λ₀⁻¹ + nΣ⁻¹)⁻¹,   μₙ = Λₙ (Λ₀⁻¹μ₀ + nΣ⁻¹ȳ)

    Explicit matrices give a `Gaussian` in mu1, mu2, … It is derived as μ given ȳ ~ N(μ, Σ/n),
    which inverts only Σ + nΛ₀, and so allows a singular Σ or Λ₀. Matrix symbols give the
    expressions above. A `prior_covariance` of None or inf is flat. If another argument has a
    symbol n, the count must be given; n="n" says that they are the same.

    >>> normal_posterior("m", "t2", "s2", "ybar").mean()[0]
    (m*s2 + n*t2*ybar)/(n*t2 + s2)
    """
    backend = backend_of(backend, (prior_mean, prior_covariance, covariance, sample_mean))
    belief = NormalMean(prior_mean, prior_covariance, covariance, backend)
    return belief.observe_mean(sample_mean, n).posterior(names)


def general_posterior() -> AbstractGaussian:
    """The posterior of a normal mean in any dimension, derived by completing the square.

    >>> general_posterior()
    Λₙ = (Λ₀⁻¹ + n Σ⁻¹)⁻¹
    μₙ = Λₙ (Λ₀⁻¹ μ₀ + n Σ⁻¹ y̅)
    """
    from gaussym.bayes.matrix_symbols import matrix_symbol

    mean, sample_mean = (matrix_symbol(name, "d", 1) for name in ("mu_0", "ybar"))
    prior, noise = (matrix_symbol(name, "d", "d") for name in ("Lambda_0", "Sigma"))
    return cast("AbstractGaussian", normal_posterior(mean, prior, noise, sample_mean))
