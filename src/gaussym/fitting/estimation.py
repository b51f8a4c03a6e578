"""From a model and data to a `Fit`."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from math import nan
from typing import Any, TypeVar

import numpy as np

from gaussym.algebra import Value
from gaussym.analysis.observation import Observation
from gaussym.arguments import DefinedName
from gaussym.errors import ImproperError, ModelError, listing
from gaussym.fitting.cells import ERRORS
from gaussym.fitting.data import Data, read_data
from gaussym.fitting.fitted import at_estimates
from gaussym.fitting.formulas import Formulas
from gaussym.fitting.likelihood import Point
from gaussym.fitting.measures import baseline, predictors, srmr
from gaussym.fitting.method import Method
from gaussym.fitting.patterns import Floats
from gaussym.fitting.problem import Problem
from gaussym.fitting.result import Fit, Fitted
from gaussym.model.gaussian import Gaussian
from gaussym.resources.budget import derivation, reserve

G = TypeVar("G", bound=Gaussian)

_SMALL_BYTES = 10**6  # less is not worth asking the system about


@derivation
def fit_model(
    gaussian: G, data: Any, covariance: Any, mean: Any, n: Any, known: Mapping[Any, Value] | None
) -> Fit[G]:
    require_proper(gaussian)
    observation = Observation(gaussian)
    # An intercept is part of the model even if its known value is 0.
    has_means = observation.has_means
    if known is not None:
        gaussian = gaussian.subs(known)  # type: ignore[assignment]
        observation = Observation(gaussian)
    require_fittable(observation)
    read = read_data(observation, has_means, data, covariance, mean, n)
    model_at = partial(at_estimates, gaussian)
    return estimate(model_at, observation, {"": observation}, {"": read}, has_means)


def require_proper(gaussian: Gaussian) -> None:
    if gaussian.system.flat:
        cause, remedy = "has a flat prior", "write a parameter, or N(m, v), for N(0, inf)"
        if gaussian.system.undirected:
            cause, remedy = "has a singular K", "add a multiple of I to K"
        raise ImproperError(f"the model {cause}, so the data have no density to fit; {remedy}")


def require_fittable(observation: Observation) -> None:
    if not observation.variables:
        raise ModelError("the model has no observed variable to fit; make one of them not latent")
    if constants := observation.constants:
        raise ModelError(
            f"the fit needs a number for {listing(constants)}, which it does not estimate; "
            f"give known={{{str(constants[0])!r}: ...}}"
        )


def estimate(
    model_at: Callable[[Mapping[str, float]], Fitted],
    whole: Observation,
    members: Mapping[str, Observation],
    data: Mapping[str, Data],
    has_means: bool,
) -> Fit[Fitted]:
    """The fit of some groups, which are the `members` of the `whole`, or of one."""
    count = len(whole.parameters)
    size = sum(64 * (count + len(x.system.names)) ** 2 for x in members.values())
    if size > _SMALL_BYTES:
        reserve(size)
    # A trial step may overflow. Its loss is then not finite, and the step is halved.
    with np.errstate(all="ignore"):
        problem = Problem(whole, members, data, has_means)
        point, covariance = problem.maximum()
        estimates, gradients = _estimates(problem, point.values)
        along = gradients @ point.directions
        errors = np.sqrt(((along @ covariance) * along).sum(axis=1))
    samples = [term.sample for term in point.terms]
    log_likelihood = sum(sample.constant for sample in samples) - point.loss
    saturated = sum(x.log_likelihood(x.saturated) if x.has_saturated else nan for x in samples)
    baselines = list(map(baseline, samples, map(predictors, members.values())))
    moments = sum(int(x.covered.sum()) + len(x.names) * problem.has_means for x in samples)
    residuals = [x.sample.n * srmr(x.sample, x.normal, problem.has_means) for x in point.terms]
    return Fit(
        estimates=estimates,
        standard_errors=dict(zip(estimates, errors.tolist(), strict=True)),
        parameters=whole.own_parameters,
        log_likelihood=log_likelihood,
        chi_square=_chi_square(saturated, log_likelihood),
        degrees_of_freedom=moments - len(problem.parameters),
        free_parameters=len(problem.parameters),
        baseline_chi_square=_chi_square(saturated, sum(x for x, _ in baselines)),
        baseline_degrees_of_freedom=sum(freedom for _, freedom in baselines),
        srmr=sum(residuals) / problem.likelihood.n,
        sizes={group: _whole(x.sample.n) for group, x in data.items()},
        missing=sum(x.missing for x in data.values()),
        dropped_rows=sum(x.dropped_rows for x in data.values()),
        is_listwise=any(Method.of(x.reading).is_listwise for x in members.values()),
        ignores_means=not has_means and any(x.sample.center.any() for x in data.values()),
        notes=tuple(_inadmissible(problem, point)),
        reading=whole.reading,
        _model_at=model_at,
    )


def _estimates(problem: Problem, values: Floats) -> tuple[dict[str, float], Floats]:
    """The value of each parameter and each defined name, and their gradients as rows."""
    own = problem.whole.own_parameters
    estimates = dict(zip(own, values.tolist(), strict=False))
    gradients: list[Floats] = [np.eye(len(own), len(values))]
    # Each is compiled alone, so that one without a value cannot spoil the others.
    for name, x in problem.whole.definitions.items():
        if name not in own and set(x.parameters).issubset(own):
            value, gradient = Formulas([x.formula()], problem.parameters, x.backend)(values)
            estimates[DefinedName(name)] = value.item()
            gradients.append(gradient)
    return estimates, np.concatenate(gradients)


def _inadmissible(problem: Problem, point: Point) -> Iterator[str]:
    """A sentence for each Ω that is no covariance at the estimates."""
    for (group, member), own in zip(
        problem.members.items(), problem.likelihood.groups, strict=True
    ):
        if member.joint.undirected:
            continue
        cells, where = own.cells, f" in the group {group}" if group else ""
        errors = cells.matrices(cells.formulas(point.values)[0])[ERRORS]
        errors = errors / np.outer(own.units, own.units)
        if negative := [member.system.names[i] for i in np.flatnonzero(errors.diagonal() < -1e-12)]:
            yield f"The estimated error variance of {listing(negative)}{where} is negative."
        elif np.linalg.eigvalsh(errors)[0] < -1e-8:
            yield f"The estimated error covariances{where} give a combination a negative variance."


def _chi_square(saturated: float, log_likelihood: float) -> float:
    """Rounding must not make it negative. It is NaN if the saturated log likelihood is."""
    return float(np.maximum(2 * (saturated - log_likelihood), 0))


def _whole(n: float) -> float:
    return int(n) if n.is_integer() else n
