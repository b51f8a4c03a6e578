"""The parameters that maximise a model's expected likelihood under another distribution.

They depend on the truth only through the mean and the covariance of the observed variables. A just
identified model reproduces those exactly, so its estimands give the limits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gaussym.algebra import Matrix, Scalar, accepting, block, substituted, zeros
from gaussym.analysis.exact_relations import exact_relations
from gaussym.analysis.observation import Observation
from gaussym.errors import GaussymError, ModelError, listing
from gaussym.estimands.questions import solutions
from gaussym.fitting.estimation import require_proper
from gaussym.limits.just_identified import Solution
from gaussym.limits.least_squares import (
    is_least_squares,
    is_plain_regression,
    least_squares,
    plain_regression,
)
from gaussym.limits.parts import Part, districts, stages
from gaussym.limits.result import Limits, reasons
from gaussym.limits.units import raw_units
from gaussym.model.correlation import variance_parameters
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model
from gaussym.resources.budget import derivation

_UNIDENTIFIED = "not identified in the model; see identify()"
_SAMPLE = 1_000
"""The size of the sample that has the truth's moments. The estimates do not depend on it."""


@derivation
def limit(model: Model, truth: Gaussian) -> Limits:
    """Formulas for each part that has them, and numbers for the others if the truth is numbers."""
    _check_truth(model, truth)
    search = _Search(model, truth)
    search.by_formulas()
    for part in stages(model):
        search.by_fitting(part)
    return search.result()


def _check_truth(model: Model, truth: object) -> None:
    if not isinstance(truth, Gaussian):
        raise ModelError(
            f"the truth is of type {type(truth).__name__}, not a model; build one with "
            "Model.parse(text) or Gaussian.from_moments(mean, covariance, names), or pass a "
            "fit's .model"
        )
    if absent := [name for name in model.observed if name not in truth.variables]:
        raise ModelError(
            f"the truth lacks {listing(absent)}, which the model observes; give the truth an "
            "equation for each, or make them latent in the model"
        )


class _Search:
    """The limits that are `found` so far, and why others are `missing`."""

    def __init__(self, model: Model, truth: Gaussian) -> None:
        self.model, self.truth = model, truth
        self.has_means = Observation(model).has_means
        self.found: dict[str, Scalar | float] = {}
        self.missing: dict[str, str] = {}

    def moments(self, part: Part) -> tuple[Matrix, Matrix]:
        """The mean and the covariance that a part's observed variables are fitted to.

        A model without means sees centred data. In one with means, a part without intercepts sees
        the moments about 0.
        """
        seen, backend = self.truth.marginal(part.observed), self.model.backend
        covariance = seen.covariance().to_backend(backend)
        origin = zeros(len(part.observed), 1, backend).named(part.observed)
        if not self.has_means:
            return origin, covariance
        mean = seen.mean().to_backend(backend)
        return (mean, covariance) if part.has_intercepts else (origin, covariance + mean @ mean.T)

    def by_formulas(self) -> None:
        """Solve each part that has formulas, the smallest first."""
        if units := raw_units(self.model):
            raw = _Search(units.model, self.truth)
            raw.by_formulas()
            formulas = {name: x for name, x in raw.found.items() if isinstance(x, Scalar)}
            with self._noting(list(self.model.parameters)):
                self.found |= units.rescaled(formulas, variance_parameters(self.truth.system))
        small = districts(self.model)
        for part in filter(is_least_squares, small):
            self.by_least_squares(part)
        for part in dict.fromkeys([*small, *stages(self.model)]):
            self.by_estimands(part)

    def by_least_squares(self, part: Part) -> None:
        """A plain regression is asked of the truth, which can use the sparsity of its equations."""
        if not self._open(part):
            return
        if is_plain_regression(part, self.has_means):
            self.found |= plain_regression(part, self.truth)
        else:
            self.found |= least_squares(part, *self.moments(part))

    def by_estimands(self, part: Part) -> None:
        """Put the truth's moments into the estimands of a part that has no constraints."""
        if not self._open(part):
            return
        verdict, observation = part.model.identify(), Observation(part.model)
        if verdict.degrees_of_freedom or exact_relations(observation).determined:
            return
        mean, covariance = self.moments(part)
        is_numbers = not (mean.parameters or covariance.parameters)
        if verdict and is_numbers and solutions(observation, signed=False) != 1:
            return  # The solutions may all be complex, and a fit then finds the maximum.

        names = [name for name in self._open(part) if name not in verdict.unidentified]
        # Where signs are open, those of positive parameters and of slopes are the ones to choose.
        slopes = part.matrices[0].parameters
        names.sort(key=lambda name: (name not in self.model.positive, name not in slopes))
        if not verdict:  # A defined name may be identified though its parameters are not.
            names += [name for name, is_identified in verdict.expressions.items() if is_identified]
        with self._noting(names):
            positive = variance_parameters(self.truth.system)
            solution = Solution(part.model, names, mean, covariance, positive)
            for name in names:
                with self._noting([name]):
                    self.found[name] = solution.value(name)

    def by_fitting(self, part: Part) -> None:
        """Fit what is left of a part to the truth's moments."""
        if not self._open(part):
            return
        unidentified = part.model.identify().unidentified
        if not (names := [name for name in self._open(part) if name not in unidentified]):
            return
        mean, covariance = self.moments(part)
        with self._noting(names):
            observation = Observation(part.model)
            require_proper(part.model)
            _require_fittable(observation, unidentified, block([[covariance, mean]]).parameters)
            fit = part.model.fit(
                covariance=covariance.to_numpy() * _SAMPLE / (_SAMPLE - 1),
                mean=mean.to_numpy().ravel() if observation.has_means else None,
                n=_SAMPLE,
            )
            self.found |= {name: float(fit.estimates[name]) for name in names}

    def result(self) -> Limits:
        model = self.model
        names = [name for name in model.parameters if name not in model.known]
        for name, formula in model.free_definitions.items():
            names.append(name)
            if name not in self.found:
                self._define(name, formula)
        accepted = self.truth.accepted_parameters.union(model.known)
        found = {
            name: accepting(x, accepted) if isinstance(x, Scalar) else x
            for name in names
            if (x := self.found.get(name)) is not None
        }
        missing = {x: self.missing.get(x, _UNIDENTIFIED) for x in names if x not in found}
        if missing and not found:
            raise ModelError(f"there is {reasons(missing)[0]}")
        return Limits(found, missing, model.reading)

    def _define(self, name: str, formula: Scalar) -> None:
        """A defined name converges to its formula of the limits."""
        known = self.model.system.declarations.known
        used = [x for x in formula.parameters if x not in known]
        if lacking := [x for x in used if x not in self.found]:
            self.missing.setdefault(name, self.missing.get(lacking[0], _UNIDENTIFIED))
            return
        values = {x: self.found[x] for x in used}
        with self._noting([name]):
            value = substituted(formula, values)
            is_rounded = any(isinstance(x, float) for x in values.values())
            self.found[name] = value.to_float() if is_rounded else value

    def _open(self, part: Part) -> list[str]:
        return [name for name in part.parameters if name not in self.found]

    @contextmanager
    def _noting(self, names: list[str]) -> Iterator[None]:
        """A failure leaves the other parts as they are. Each name keeps its first reason."""
        try:
            yield
        except GaussymError as error:
            self.missing = dict.fromkeys(names, str(error)) | self.missing


def _require_fittable(
    observation: Observation, unidentified: Sequence[str], symbols: Sequence[str]
) -> None:
    """`symbols` are those in the truth's moments."""
    cause = "only regressions and just identified parts have formulas, and any other part needs"
    if unidentified:
        raise ModelError(
            f"{cause} a fit, in which {listing(unidentified)} would not be identified; fix some "
            "with the model's subs(...), until identify() accepts it"
        )
    for owner, names in ("truth", symbols), ("model", observation.constants):
        if names:
            raise ModelError(
                f"{cause} numbers; put in values for {listing(names)} with the {owner}'s subs(...)"
            )
