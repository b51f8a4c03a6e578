"""How well a model fits, beside the saturated model and the baseline, as lavaan defines it."""

from collections.abc import Sequence

import numpy as np

from gaussym.analysis.observation import Observation
from gaussym.fitting.patterns import Normal
from gaussym.fitting.sample import Sample
from gaussym.model.model import Model


def predictors(member: Observation) -> list[int]:
    """The places of the observed variables that have effects and no causes.

    In a lavaan text, they are those that covary by default and have no causes. They come after the
    outcomes, which covary by default too.
    """
    model, system, names = member.gaussian, member.joint, member.variables
    if not isinstance(model, Model) or system.undirected:
        return []
    caused = {name for name, parents in zip(system.names, system.parents, strict=True) if parents}
    if model.reading is None:
        found = {system.names[j] for parents in system.parents for j in parents} - caused
    else:
        pairs = [x[1:] for x in model.defaults if x[0] == "covariance" and x[1] != x[2]]
        pairs = [pair for pair in pairs if set(pair).issubset(names)]
        last = max((x for x, _ in pairs), key=names.index, default=None)
        found = {x for pair in pairs if last in pair for x in pair}
    return [k for k, name in enumerate(names) if name in found] if found.isdisjoint(caused) else []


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
