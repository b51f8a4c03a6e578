"""How well a model fits, beside the saturated model and the baseline, as lavaan defines it."""

from collections.abc import Sequence

import numpy as np

from gaussym.analysis.observation import Observation
from gaussym.fitting.sample import Normal, Sample
from gaussym.model.model import Model


def predictors(member: Observation) -> list[int]:
    """The places of the observed variables that have effects and no causes.

    lavaan does not count one whose variance, covariance or intercept the text states.
    """
    model, system = member.gaussian, member.joint
    if not isinstance(model, Model) or system.undirected:
        return []
    arrows = [(i, j) for i, j in system.structure.nonzero() if i != j]
    sources = {system.names[j] for _, j in arrows} - {system.names[i] for i, _ in arrows}
    if model.reading is not None:
        for i, j in system.errors.nonzero():
            if ("covariance", system.names[i], system.names[j]) not in model.defaults:
                sources.discard(system.names[i])
        for i, _ in system.intercepts.nonzero():
            if ("intercept", system.names[i]) not in model.defaults:
                sources.discard(system.names[i])
    return [k for k, name in enumerate(member.variables) if name in sources]


def baseline(sample: Sample, covarying: Sequence[int]) -> tuple[float, int]:
    """The log likelihood and the degrees of freedom if all variables but these are independent."""
    size = len(sample.names)
    mean, covariance = np.zeros(size), np.eye(size)
    tested = np.tril(sample.covered, -1)
    if len(covarying) > 1:
        block = np.ix_(covarying, covarying)
        mean[covarying], covariance[block] = sample.marginal(covarying).saturated
        tested[block] = False
    return sample.log_likelihood(Normal(mean, covariance)), int(tested.sum())


def srmr(sample: Sample, fitted: Normal, has_means: bool) -> float:
    """The root mean square of the moments' residuals, in the sample's standard deviations."""
    if not sample.has_saturated:
        return np.nan
    mean, covariance = sample.saturated
    deviations = np.sqrt(covariance.diagonal())
    spread = (covariance - fitted.covariance) / np.outer(deviations, deviations)
    residuals = spread[sample.covered]
    if has_means:
        residuals = np.append(residuals, (mean - fitted.mean) / deviations)
    return float(np.sqrt(np.mean(residuals**2)))
