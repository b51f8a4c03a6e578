"""The Fisher information of the one data set that the sizes describe, and the delta method.

The strata are independent, so the information is Σ multiplicity·I over them.
"""

from functools import cache, cached_property
from itertools import combinations_with_replacement, product

from gaussym.algebra import Matrix, Scalar, diagonal_blocks
from gaussym.errors import ModelError, SingularMatrixError
from gaussym.expressions.tree import Node
from gaussym.groups import questions
from gaussym.groups.pooled import Pooled
from gaussym.model.gaussian import Gaussian
from gaussym.multilevel.block import Block
from gaussym.multilevel.errors import UNROLL, needs_sizes
from gaussym.multilevel.layout import Label, Series, Term
from gaussym.multilevel.moments import Conditional, mode
from gaussym.multilevel.strata import Stratum
from gaussym.multilevel.variance_by_strata import variance_by_strata
from gaussym.multilevel.variance_by_units import COLUMN, ROW, AtPoint, variance_by_units
from gaussym.multilevel.view import View
from gaussym.multilevel.writing import Writer


class Information:
    """The information in the observed series about the estimated `parameters`."""

    def __init__(self, view: View) -> None:
        parsed = view.parsed
        if view.given:
            raise ModelError(
                "the information given some variables depends on their values; ask without given, "
                f"or {UNROLL}"
            )
        if not view.observed:
            raise ModelError("every variable is latent, so there are no data; observe one")
        for series, total in parsed.totals.items():
            if series in view.observed and parsed.known.issuperset(parsed.names_in([total])):
                raise needs_sizes(None, f"the scale of each member of {series.name} is estimated")
        self.view, self.atoms = view, view.design.atoms
        self._joint = Conditional(view.design, view.observed)
        self._strata = [x for x in self._joint.strata if any(map(x.has, view.observed))]
        every = parsed.parameters(view.design, view.observed)
        self.parameters = {name: x for name, x in every.items() if name not in parsed.known}

    def matrix(self) -> Matrix:
        """Rows and columns by parameter. One that differs by unit is at `ROW` and at `COLUMN`."""
        if not self.atoms.varying:
            return questions.fisher_information(self._pooled, None, self._multiplicities)
        names, cells = list(self.parameters), dict[tuple[int, int], Scalar]()
        kernels = [_Kernel(self._joint, stratum) for stratum in self._strata]
        for (i, p), (j, q) in combinations_with_replacement(enumerate(names), 2):
            row, column = self._name(p, ROW), self._name(q, COLUMN)
            value = self.atoms.added(x.information(row, column) for x in kernels)
            cells[j, i] = self.atoms.relabelled(value, {ROW: COLUMN, COLUMN: ROW})
            cells[i, j] = value
        shape = len(names), len(names)
        return Matrix.from_entries(shape, cells, self.atoms.backend).named(names, names)

    def variance(self, estimand: Scalar, text: str, writer: Writer, numbers: AtPoint) -> Node:
        """∇gᵀ I⁻¹ ∇g."""
        if self.atoms.varying:
            return writer.part(self._variance_in_sums(estimand, text, numbers))
        pooled, sizes = self._pooled, self._multiplicities
        try:
            found = variance_by_strata(pooled, estimand, sizes, writer)
            return found or writer.part(questions.delta_variance(pooled, estimand, None, sizes))
        except SingularMatrixError as error:
            raise _unidentified(text) if "identify()" in str(error) else error from None

    def _variance_in_sums(self, estimand: Scalar, text: str, numbers: AtPoint) -> Scalar:
        information, names = self.matrix().named(None), list(self.parameters)
        gradient = Matrix(list(self.gradient(estimand).values()), self.atoms.backend)
        touched = {k for k, _ in gradient.nonzero()}
        if not touched:
            return self.atoms.zero
        needed = [k for rows in diagonal_blocks(information) if touched & set(rows) for k in rows]
        own = [place for place, k in enumerate(needed) if self.parameters[names[k]]]
        information, gradient = information.take(needed, needed), gradient.take(needed, 0)
        if (variance := variance_by_units(information, gradient, own, self.atoms, numbers)) is None:
            raise _unidentified(text)
        return variance

    def gradient(self, estimand: Scalar) -> dict[str, Scalar]:
        return {x: self.atoms.derivative(estimand, self._name(x, ROW)) for x in self.parameters}

    def _name(self, parameter: str, label: Label) -> str:
        """The name by which the algebra knows a parameter."""
        if (series := self.parameters[parameter]) is None:
            return parameter
        return self.atoms.member(series, dict.fromkeys(series.indices, label)).parameters[0]

    @cached_property
    def _multiplicities(self) -> dict[str, Scalar]:
        return {stratum.name: stratum.multiplicity for stratum in self._strata}

    @cached_property
    def _pooled(self) -> Pooled:
        parsed, groups = self.view.parsed, {}
        for stratum in self._strata:
            part = self._joint.block(stratum, ())
            system = part.top({}).equations.system([*parsed.known, *parsed.source.open_sizes])
            groups[stratum.name] = Gaussian(system, tuple(x.name for x in part.given_tops))
        return Pooled(groups, parsed.definitions, None)


class _Kernel:
    """One stratum with parameters that differ by unit: ½ tr(K ∂V K ∂′V) + ∂μᵀ K ∂′μ.

    A matrix is its entry for each two series at the labels A and B, and a product sums over a
    third label. Under flat priors, K is the restricted precision and V has 0 for them.
    """

    A, B, C = "#a", "#b", "#c"

    def __init__(self, joint: Conditional, stratum: Stratum) -> None:
        self.stratum, self.atoms, self.design = stratum, joint.atoms, joint.design
        self.series = series = list(filter(stratum.has, joint.given))
        precision = joint.precision(stratum)
        prior = Block(stratum, self.design.ancestors(series), flat_variance=self.atoms.zero)
        self.precision, self.covariance = {}, {}
        for x, y in product(series, repeat=2):
            first, second = self._label(x, self.A), self._label(y, self.B)
            self.precision[x, y] = precision.entry(x, first, y, second)
            rows = {
                "first": self._weights(prior, x, self.A),
                "second": self._weights(prior, y, self.B),
            }
            self.covariance[x, y] = prior.covariance(rows).scalar(0, 1)
        self._slopes = cache(self._slope)

    def information(self, p: str, q: str) -> Scalar:
        atoms, (A, B), total = self.atoms, (self.A, self.B), self.atoms.zero
        first, second = self._slopes(p), self._slopes(q)
        for x, y in product(self.series, repeat=2):
            term = first[x, y] * atoms.relabelled(second[y, x], {A: B, B: A}) / 2
            term += self._mean_slope(x, p, A) * self.precision[x, y] * self._mean_slope(y, q, B)
            total += self._total(self._total(term, y, B), x, A)
        return total * self.stratum.multiplicity

    def _slope(self, parameter: str) -> dict[tuple[Series, Series], Scalar]:
        """K ∂V."""
        atoms, (A, B, C) = self.atoms, (self.A, self.B, self.C)
        slopes = {
            pair: atoms.relabelled(atoms.derivative(value, parameter), {A: C})
            for pair, value in self.covariance.items()
        }
        return {
            (x, y): atoms.added(
                self._total(atoms.relabelled(self.precision[x, z], {B: C}) * slopes[z, y], z, C)
                for z in self.series
            )
            for x, y in slopes
        }

    def _mean_slope(self, series: Series, parameter: str, label: Label) -> Scalar:
        assert self.atoms.varying is not None
        mean = self.atoms.relabelled(mode(self.stratum, series), {self.atoms.varying.own: label})
        return self.atoms.derivative(mean, parameter)

    def _label(self, series: Series, label: Label) -> Label | None:
        return label if self.design.is_unit(series) else None

    def _weights(self, part: Block, series: Series, label: Label) -> dict[Series, Scalar]:
        return part.weights({Term.of(series, dict.fromkeys(series.indices, label)): self.atoms.one})

    def _total(self, x: Scalar, series: Series, label: Label) -> Scalar:
        return self.atoms.total(x, label) if self.design.is_unit(series) else x


def _unidentified(text: str) -> SingularMatrixError:
    return SingularMatrixError(
        f"no variance exists for {text}, which the observed moments do not identify; "
        "fix a parameter with subs(...), or ask only for what is identified"
    )
