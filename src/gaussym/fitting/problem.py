"""A model and its samples as a likelihood, and the search for its maximum."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from gaussym.analysis.exact_relations import exact_relations
from gaussym.analysis.identification import identification
from gaussym.analysis.observation import Observation
from gaussym.errors import ConvergenceError, GaussymError, ModelError, SingularMatrixError, listing
from gaussym.expressions.formula import fresh_name
from gaussym.fitting.cells import Cells, Measure
from gaussym.fitting.data import Data
from gaussym.fitting.likelihood import Group, Likelihood, Point
from gaussym.fitting.method import Method
from gaussym.fitting.patterns import Floats, Normal
from gaussym.fitting.sample import Sample
from gaussym.fitting.scoring import Descent, descend
from gaussym.fitting.start import Guess, guess, starts


class Problem:
    """The likelihood of the `members`' samples. `whole` is all of them as one observation.

    The `parameters` are the model's own, then the scales of variables with fixed total variances,
    and then, if values are missing and the model says nothing of the means, those means.
    """

    def __init__(
        self,
        whole: Observation,
        members: Mapping[str, Observation],
        data: Mapping[str, Data],
        states_means: bool,
    ) -> None:
        self.whole, self.members, self._data = whole, members, data
        samples = {group: x.sample for group, x in data.items()}
        is_incomplete = not all(sample.is_complete for sample in samples.values())
        asked = {Method.of(member.reading).is_observed for member in members.values()} - {None}
        self._is_observed = any(asked) if asked else is_incomplete
        self.has_means = states_means or is_incomplete
        frees_means = is_incomplete and not states_means
        measures = {group: self._measures(group, frees_means) for group in members}
        hidden = [x for own in measures.values() for pair in own.values() for x in pair if x]
        self.parameters = (*whole.own_parameters, *hidden)
        self._guesses: list[Guess] = []
        self._scales: dict[int, float] = {}
        groups = [self._group(members[name], samples[name], measures[name]) for name in members]
        positive = {x for member in members.values() for x in member.joint.declarations.positive}
        is_positive = np.array([name in positive for name in self.parameters], bool)
        self.likelihood = Likelihood(groups, is_positive)

    def maximum(self) -> tuple[Point, Floats]:
        """The estimates, and the inverse of the information along the point's directions.

        Regular information shows that the model is identified. So the exact test, which takes
        longer than a fit, is needed only to name the cause of a failure.
        """
        failures = []
        for point in self._starts():
            if not len(point.values):
                return point, point.information
            if not _is_regular(point.information):
                self._require_identified()
            descent = descend(point)
            if descent.has_converged and _is_regular(information := self._information(descent)):
                sizes = np.sqrt(np.outer(information.diagonal(), information.diagonal()))
                return descent.point, np.linalg.inv(information / sizes) / sizes
            self._require_identified()
            self._require_enough_values()
            failures.append(descent)
        if not failures:
            raise self._no_start()
        raise self._no_maximum(min(failures, key=lambda descent: descent.point.loss))

    def _information(self, descent: Descent) -> Floats:
        """The kind that gives the standard errors; but the expected one if that is singular."""
        point = descent.point
        if self._is_observed and descent.has_converged and _is_regular(point.information):
            return point.hessian
        return point.information

    def _measures(self, group: str, frees_means: bool) -> dict[str, Measure]:
        member, taken = self.members[group], self.whole.own_parameters
        scales = {variable: scale for scale, variable in member.scales.items()}
        if not frees_means:
            return {x: Measure(scale, None) for x, scale in scales.items()}
        return {
            x: Measure(scales.get(x), fresh_name(f"the mean of {x} {group}".strip(), taken))
            for x in member.variables
        }

    def _group(self, member: Observation, sample: Sample, measures: Mapping[str, Measure]) -> Group:
        """The group's part of the likelihood. Its guess and its scales are noted on the way."""
        if not self.has_means:
            sample = replace(sample, center=0 * sample.center)
        units = sample.unit.copy()
        for scale, name in member.scales.items():
            total, k = member.joint.declarations.variances.get(name), member.variables.index(name)
            units[k] = abs(total.to_float()) ** 0.5 if total else 1
            self._scales[self.parameters.index(scale)] = sample.unit[k] / units[k]
        cells = plain = Cells(member.system, member.variables, self.parameters, measures)
        if measures or member.system is not member.joint:
            plain = Cells(member.joint, member.variables, self.parameters, {})
        mean = (sample.center / sample.unit + sample.saturated.mean) * units
        moments = Normal(mean, sample.saturated.covariance * np.outer(units, units))
        guessed = guess(plain, moments, member.joint.undirected is not None)
        self._guesses.append(guessed)
        sizes = np.ones(cells.size)
        sizes[: plain.size], sizes[cells.observed] = guessed.units, sample.unit
        return Group(cells, sizes, sample)

    def _starts(self) -> Iterator[Point]:
        for values in starts(self._guesses, self.likelihood.positive):
            values[list(self._scales)] = list(self._scales.values())
            point = self.likelihood.at(values)
            if point is None or not np.isfinite(point.information).all():
                continue
            # Rounding can let a singular V pass for positive definite.
            if all(_is_regular(term.moments.covariance, 1e-14) for term in point.terms):
                yield point

    @cached_property
    def _tradeoffs(self) -> tuple[tuple[str, ...], ...]:
        return identification(self.whole).tradeoffs

    def _require_identified(self) -> None:
        if not (loose := [name for group in self._tradeoffs for name in group]):
            return
        remedy = "identify() tells how many to fix, which subs(...) does"
        columns = {name for x in self._data.values() for name in x.columns}
        if name := next((x for x in loose if x in columns), None):
            remedy = (
                f"{name} is a parameter, so if it is meant as the data's column, give it an "
                f"equation, such as {name} = N(m_{name}, v_{name}); otherwise {remedy}"
            )
        raise ModelError(
            f"the model is not identified: other values of {listing(loose)} give the same "
            f"moments; {remedy}"
        )

    def _require_enough_values(self) -> None:
        """Where free covariances have no maximum, that is the likely cause of a failure."""
        for group, (sample, *_) in self._data.items():
            if not sample.has_saturated:
                values = sample.patterns.counts @ sample.patterns.seen
                scarce = sample.names[int(values.argmin())]
                where = f" in the group {group}" if group else ""
                raise ConvergenceError(
                    f"the fit did not converge: too many values are missing{where}, most of all of "
                    f"{scarce}; give more rows that have it, or leave it out of the model"
                )

    def _no_start(self) -> GaussymError:
        for member in self.members.values():
            free = exact_relations(member).free
            if exact := [name for name in member.variables if name not in free]:
                return SingularMatrixError(
                    f"the model leaves {listing(exact)} no variance beside the other observed "
                    "variables, so the data have no density; add an error, or fit the "
                    "marginal(...) of the others"
                )
        self._require_identified()
        return ConvergenceError(
            "the fit found no values to start from, at which the model's covariance is positive "
            "definite; check that its fixed numbers suit the units of the data"
        )

    def _no_maximum(self, descent: Descent) -> GaussymError:
        point = descent.point
        # Such a value is a small part of what one observation could just tell from 0.
        is_small = point.values**2 * point.information.diagonal() < 1e-4 * self.likelihood.n
        at_zero = self.likelihood.positive & is_small
        if bounded := [self.parameters[k] for k in np.flatnonzero(at_zero)]:
            return ConvergenceError(
                f"the fit did not converge: the likelihood rises as {listing(bounded)} falls to 0, "
                "though it is declared positive; put 0 in with subs(...), or drop the declaration"
            )
        _, axes = np.linalg.eigh(_correlation(self._information(descent)))
        weights = abs(axes[:, 0])
        names = listing(self.parameters[k] for k in np.flatnonzero(weights > weights.max() / 5))
        cause = "these data do not settle" if descent.has_converged else "it found no best"
        for sample, *_ in self._data.values():
            if collinear := sample.collinear:
                return ConvergenceError(
                    f"the fit did not converge: {cause} values of {names}, and "
                    f"{listing(collinear)} are nearly collinear; center a variable before taking "
                    "its powers or products, or leave one out"
                )
        return ConvergenceError(
            f"the fit did not converge: {cause} values of {names}, as when a factor's indicators "
            "hardly correlate or two variables are never seen together; fix one with subs(...)"
        )


def _correlation(matrix: Floats) -> Floats:
    sizes = np.sqrt(abs(matrix.diagonal()))
    sizes[sizes == 0] = 1
    scaled = matrix / sizes / sizes[:, None]
    return np.where(np.isfinite(scaled), scaled, 0)


def _is_regular(matrix: Floats, least: float = 1e-11) -> bool:
    """Whether all eigenvalues are above `least`, once the diagonal is scaled to 1."""
    try:
        np.linalg.cholesky(_correlation(matrix) - least * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return False
    return True
