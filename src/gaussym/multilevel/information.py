"""The Fisher information of the one data set that the sizes describe, and the delta method.

The strata are independent, so the information is Σ multiplicity·I over them. Given some series, the
part of I that comes from the mean holds their values, and is summed over the stratum instead.
"""

from collections.abc import Callable
from functools import cache, cached_property
from itertools import combinations_with_replacement, product

from gaussym.algebra import Matrix, Scalar, diagonal_blocks, substituted
from gaussym.errors import ModelError, SingularMatrixError
from gaussym.expressions.tree import Aggregate, Node
from gaussym.groups.pooled import Pooled
from gaussym.model.gaussian import Gaussian
from gaussym.multilevel.block import Block
from gaussym.multilevel.errors import UNROLL, NeedsSizesError
from gaussym.multilevel.layout import Label, Series, Term, in_order, own_labels
from gaussym.multilevel.small import placeholder
from gaussym.multilevel.strata import Stratum
from gaussym.multilevel.variance_by_strata import variance_by_strata
from gaussym.multilevel.variance_by_units import COLUMN, ROW, AtPoint, variance_by_units
from gaussym.multilevel.view import View
from gaussym.multilevel.writing import Writer

Entry = tuple[Scalar, Scalar]
"""A stratum's information: what each contrast has alike, and what is to be summed over them."""


class Information:
    """The information in the observed series about the estimated `parameters`."""

    def __init__(self, view: View) -> None:
        parsed = view.parsed
        if not view.observed:
            raise ModelError("every variable is latent, so there are no data; observe one")
        for series, total in parsed.totals.items():
            if series in view.observed and parsed.known.issuperset(parsed.names_in([total])):
                raise NeedsSizesError(
                    f"with its total variance fixed, each member of {series.name} has a scale to "
                    f"be estimated; write its error's variance instead, or {UNROLL}"
                )
        self.view, self.atoms = view, view.design.atoms
        self._strata = [x for x in view.conditional.strata if any(map(x.has, view.observed))]
        every = parsed.parameters(view.design, view.observed + view.given)
        self.parameters = {name: x for name, x in every.items() if name not in parsed.known}

    @cached_property
    def parts(self) -> dict[tuple[str, str], list[Scalar]]:
        """The terms of the upper triangle. A unit's parameter is at `ROW` and at `COLUMN`."""
        parts = {cell: list[Scalar]() for cell in combinations_with_replacement(self.parameters, 2)}
        for stratum in self._strata:
            entry = (
                _Kernel(self.view, stratum).entry if self.atoms.varying else self._entry(stratum)
            )
            for (p, q), terms in parts.items():
                alike, in_data = entry(self._name(p, ROW), self._name(q, COLUMN))
                terms += filter(None, [alike * stratum.multiplicity, self._total(in_data, stratum)])
        return parts

    def matrix(self) -> Matrix:
        """Rows and columns by parameter."""
        names, cells = list(self.parameters), dict[tuple[int, int], Scalar]()
        for (p, q), terms in self.parts.items():
            i, j, value = names.index(p), names.index(q), self.atoms.added(terms)
            cells[j, i] = self.atoms.relabelled(value, {ROW: COLUMN, COLUMN: ROW})
            cells[i, j] = value
        shape = len(names), len(names)
        return Matrix.from_entries(shape, cells, self.atoms.backend).named(names, names)

    def variance(self, estimand: Scalar, text: str, writer: Writer, numbers: AtPoint) -> Node:
        """∇gᵀ I⁻¹ ∇g."""
        if self.atoms.varying or self.view.given:
            return writer.part(self._variance_in_sums(estimand, text, numbers))
        groups = {stratum.name: self._gaussian(stratum) for stratum in self._strata}
        sizes = {stratum.name: stratum.multiplicity for stratum in self._strata}
        try:
            pooled = Pooled(groups, self.view.parsed.definitions, None)
            return variance_by_strata(pooled, estimand, sizes, writer)
        except SingularMatrixError as error:
            raise _unidentified(text) if "identify()" in str(error) else error from None

    def _gaussian(self, stratum: Stratum) -> Gaussian:
        """One contrast of a balanced design."""
        view = self.view
        block = view.conditional.block(stratum, view.observed)
        kept = [x.name for x in view.observed if stratum.has(x)]
        known = [*view.parsed.known, *view.parsed.source.open_sizes]
        return block.top({}).equations.gaussian(kept, [x.name for x in block.given_tops], known)

    def _entry(self, stratum: Stratum) -> Callable[[str, str], Entry]:
        matrix, zero = self._gaussian(stratum).fisher_information(), self.atoms.zero
        labels, names = own_labels(stratum.indices), set(matrix.row_names or ())
        given = filter(stratum.has, self.view.given)
        data = {placeholder(x.name): self.view.conditional.data(stratum, labels, x) for x in given}

        def entry(p: str, q: str) -> Entry:
            value = matrix.scalar(p, q) if {p, q} <= names else zero
            alike = (
                substituted(value, dict.fromkeys(data, 0)) if data and stratum.indices else value
            )
            return substituted(alike, data), substituted(value - alike, data)

        return entry

    def _total(self, x: Scalar, stratum: Stratum) -> Scalar:
        """The sum over a stratum of a function of the data."""
        atoms, writer = self.atoms, Writer(self.atoms)
        if not (x and stratum.indices):
            return x
        for name in atoms.deltas(x):
            apart = x.subs({name: 0})
            same = self._total(atoms.relabelled(x.subs({name: 1}) - apart, {COLUMN: ROW}), stratum)
            return atoms.delta(ROW, COLUMN) * same + self._total(apart, stratum)
        spans = tuple(index.span(index.own) for index in in_order(stratum.indices))
        factor = atoms.common_factor(x, *(span.index for span in spans))
        return factor * atoms.atom(Aggregate("sum", writer.tree(writer.part(x / factor)), spans))

    def _variance_in_sums(self, estimand: Scalar, text: str, numbers: AtPoint) -> Scalar:
        information, names = self.matrix().named(None), list(self.parameters)
        gradient = Matrix(list(self._gradient(estimand).values()), self.atoms.backend)
        touched = {k for k, _ in gradient.nonzero()}
        if not touched:
            return self.atoms.zero
        needed = [k for rows in diagonal_blocks(information) if touched & set(rows) for k in rows]
        own = [place for place, k in enumerate(needed) if self.parameters[names[k]]]
        information, gradient = information.take(needed, needed), gradient.take(needed, 0)
        if (variance := variance_by_units(information, gradient, own, self.atoms, numbers)) is None:
            raise _unidentified(text)
        return variance

    def _gradient(self, estimand: Scalar) -> dict[str, Scalar]:
        return {x: self.atoms.derivative(estimand, self._name(x, ROW)) for x in self.parameters}

    def _name(self, parameter: str, label: Label) -> str:
        """The name by which the algebra knows a parameter."""
        if (series := self.parameters[parameter]) is None:
            return parameter
        return self.atoms.member(series, dict.fromkeys(series.indices, label)).parameters[0]


class _Kernel:
    """One stratum with parameters that differ by unit: ½ tr(K ∂V K ∂′V) + ∂μᵀ K ∂′μ.

    A matrix is its entry for each two series at the labels A and B, and a product sums over a
    third label. Under flat priors, K is the restricted precision and V has 0 for them.
    """

    A, B, C = "#a", "#b", "#c"

    def __init__(self, view: View, stratum: Stratum) -> None:
        given, self.design, self.atoms = view.conditional, view.design, view.design.atoms
        self.series = series = list(filter(stratum.has, view.observed))
        self.means = {x: given.own_mean(stratum, x) for x in series}
        precision = given.instead(view.observed + view.given).precision(stratum)
        prior = given.proper_block(stratum, series)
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

    def entry(self, p: str, q: str) -> Entry:
        atoms, (A, B) = self.atoms, (self.A, self.B)
        first, second = self._slopes(p), self._slopes(q)
        of_variance = of_mean = atoms.zero
        for x, y in product(self.series, repeat=2):
            term = first[x, y] * atoms.relabelled(second[y, x], {A: B, B: A}) / 2
            of_variance += self._total(self._total(term, y, B), x, A)
            term = self._mean_slope(x, p, A) * self.precision[x, y] * self._mean_slope(y, q, B)
            of_mean += self._total(self._total(term, y, B), x, A)
        return of_variance, of_mean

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
        mean = self.atoms.relabelled(self.means[series], {self.atoms.varying.own: label})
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
