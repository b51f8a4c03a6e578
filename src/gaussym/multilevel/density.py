"""The precision and the determinant of the given series of a block."""

from typing import NamedTuple

from gaussym.algebra import Matrix, Scalar
from gaussym.expressions.tree import Symbol
from gaussym.model.density.generalized_variance import generalized_variance
from gaussym.multilevel.block import Block
from gaussym.multilevel.errors import needs_sizes
from gaussym.multilevel.layout import Label, Series
from gaussym.multilevel.small import placeholder

KAPPA = "the flat variance"


class Precision:
    """K = δ·K₁ + Bᵀ N B, for the K₁ of one unit given the top.

    B maps the data to the `statistics`: the given top series, the shifts and the reports. N is
    their precision, less what the top makes up: the shifts' priors, and the reports' Λ⁻¹.
    """

    def __init__(self, block: Block) -> None:
        self.block, atoms = block, block.atoms
        block.require_free_units()
        equations, shifts, reports = block.top({})
        self.shares = shifts | reports
        self.statistics = [*(x.name for x in block.given_tops), *self.shares]
        size = len(self.statistics)
        self.core = Matrix.from_entries((0, 0), {}, atoms.backend)
        if size:
            self.core = equations.gaussian(self.statistics).precision().named(None)
        if self.shares:
            start = size - len(self.shares)
            made_up = equations.system().finite_errors
            rows = [list(equations.parents).index(name) for name in self.shares]
            inverse = made_up.take(rows, rows).inv().entries()
            cells = {(start + i, start + j): x for (i, j), x in inverse.items()}
            self.core -= Matrix.from_entries((size, size), cells, atoms.backend)

    def loadings(self, series: Series) -> list[Scalar]:
        """A column of B, at the `own` label."""
        atoms, value = self.block.atoms, placeholder(series.name)
        tops = [atoms.scalar(int(x is series)) for x in self.block.given_tops]
        return tops + [
            x.diff(value) if value in x.parameters else atoms.zero for x in self.shares.values()
        ]

    def within(self, x: Series, y: Series) -> Scalar:
        """K₁[x, y], at the `own` label."""
        if x in self.block.units and y in self.block.units:
            return self.block.unit_precision.scalar(x.name, y.name)
        return self.block.atoms.zero

    def entry(self, x: Series, first: Label | None, y: Series, second: Label | None) -> Scalar:
        """K[x, y], at these units of the index on which parameters differ."""
        atoms, own = self.block.atoms, self.block.atoms.varying and self.block.atoms.varying.own

        def at(value: Scalar, label: Label | None) -> Scalar:
            return atoms.relabelled(value, {own: label}) if own and label else value

        left = [at(value, first) for value in self.loadings(x)]
        right = [at(value, second) for value in self.loadings(y)]
        cells = self.core.entries().items()
        total = atoms.added(left[i] * n * right[j] for (i, j), n in cells if left[i] and right[j])
        if first and second:
            total += atoms.delta(first, second) * at(self.within(x, y), first)
        return total


class Determinant(NamedTuple):
    """det V = κ^flat · top · ∏ unit over the units, for the variance κ of the flat priors."""

    top: Scalar
    unit: Scalar
    flat: Scalar


def determinant(block: Block) -> Determinant:
    """The determinant for the given series, scaled as orthonormal contrasts are.

    The block's `flat_variance` must be the name `KAPPA`.
    """
    atoms, stratum, kappa = block.atoms, block.stratum, block.atoms.scalar(Symbol(KAPPA))
    flat = block.design.flat
    if not (flat.isdisjoint(block.units) or flat.isdisjoint(block.tops)):
        raise needs_sizes(None, "the units have flat priors, and so has what is above them")
    equations, shifts, reports = block.top({})
    system, unit = equations.system(), atoms.one
    names = [*(x.name for x in block.given_tops), *shifts, *reports]
    top = generalized_variance(system, names) if names else atoms.one
    if block.given_units:
        names = [x.name for x in (*block.given_units, *block.tops)]
        unit = generalized_variance(block.with_flat_variance(block.unit, kappa).system(), names)
        rows = [system.index[name] for name in reports]
        top /= system.finite_errors.take(rows, rows).det_scalar()
    if shifts and block.given_units:
        # Conditioning changes the top's L, but the Jacobian of the density is that of the model.
        prior = Block(stratum, [*block.tops, *block.units]).top({}).equations.system()
        top *= (system.structure.det_scalar() / prior.structure.det_scalar()) ** 2
    for series in block.given_tops:
        top *= stratum.averaged(frozenset(series.indices))
    for series in block.given_units:
        unit *= stratum.averaged(frozenset(series.indices))
    (top, in_top), (unit, in_unit) = _leading(top), _leading(unit)
    count = atoms.varying.count if atoms.varying else atoms.zero
    return Determinant(top, unit, in_top + in_unit * count)


def _leading(x: Scalar) -> tuple[Scalar, int]:
    """The coefficient of the highest power of κ, and that power."""
    degree = 0
    while KAPPA in x.parameters:
        degree += 1
        x = x.diff(KAPPA) / degree
    return x, degree
