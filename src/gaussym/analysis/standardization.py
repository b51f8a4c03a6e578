"""A model on the scale where every variable has variance 1: lavaan's `std.all`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from gaussym.algebra import Matrix, Scalar, accepted, accepting, compact, square_root, substituted
from gaussym.analysis.answer import Answer, Line
from gaussym.errors import ModelError
from gaussym.model.correlation import standard_deviations, variance_parameters
from gaussym.model.model import Model
from gaussym.model.reading import Reading
from gaussym.printing.json import Document, header, scalar_texts
from gaussym.printing.reading import noted, reading_to_dict
from gaussym.printing.tables import formulas_text
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr

Cells = dict[tuple[int, int], Scalar]

_TEMPLATES = {"~": r"%s \sim %s", "~~": r"%s \sim\sim %s", "~ 1": r"%s \sim 1", ":=": "%s :="}


@dataclass(frozen=True, repr=False)
class Standardized(Answer):
    """Formulas in the model's own parameters. `result[child, parent]` is a coefficient."""

    coefficients: Matrix
    """B[child, parent] · sd(parent) / sd(child)."""
    covariances: Matrix
    """On the diagonal, the error's share of each variance; off it, the errors' correlations."""
    intercepts: Matrix
    """Each intercept over its variable's standard deviation."""
    defined_scalars: dict[str, Scalar]
    """Each defined name whose labels are whole cells, with those cells standardized."""
    reading: Reading | None = None

    @property
    def defined(self) -> dict[str, Expr]:
        """The standardized definitions, by name."""
        return {name: value.to_sympy() for name, value in self.defined_scalars.items()}

    def __getitem__(self, key: Any) -> Any:
        return self.coefficients[key]

    def _text(self, full: bool) -> str:
        """A line for each cell that is not 0, in lavaan's notation."""
        rows = {" ".join([left, op, *right]): x for (op, left, *right), x in self._cells().items()}
        return noted(formulas_text(rows, full), self.reading)

    def to_dict(self) -> Document:
        """The three matrices, and the definitions."""
        return {
            **header("standardized"),
            "coefficients": self.coefficients.to_dict(),
            "covariances": self.covariances.to_dict(),
            "intercepts": self.intercepts.to_dict(),
            "defined": scalar_texts(self.defined_scalars),
            **reading_to_dict(self.reading),
        }

    def _lines(self) -> Iterator[Line]:
        return (Line(_TEMPLATES[op], names, x) for (op, *names), x in self._cells().items())

    def _cells(self) -> dict[tuple[str, ...], Scalar]:
        """The cells that are not 0, by lavaan's operator and the names on its sides."""
        names = self.coefficients.row_names or ()
        slopes, spreads = self.coefficients.entries(), self.covariances.entries()
        cells: dict[tuple[str, ...], Scalar] = {}
        cells |= {("~", names[i], names[j]): x for (i, j), x in slopes.items()}
        cells |= {("~~", names[i], names[j]): x for (i, j), x in spreads.items() if i <= j}
        cells |= {("~ 1", names[i]): x for (i, _), x in self.intercepts.entries().items()}
        return cells | {(":=", name): x for name, x in self.defined_scalars.items()}


@derivation
def standardized(model: Model) -> Standardized:
    """Every coefficient, error variance and covariance, intercept and definition, standardized."""
    system, names, size = model.system, model.variables, len(model.variables)
    coefficients = model.coefficients().entries()
    solved = system.normalized()
    errors, intercepts = solved.errors.entries(), solved.intercepts.entries()
    variances = [_variance(model, name) for name in steps(names, "deriving variances")]
    positive = variance_parameters(system)
    deviations = [standard_deviations(variance, positive)[0] for variance in variances]
    scales = [1 / x for x in deviations]

    @cache
    def error_scale(i: int) -> Scalar:
        if not (variance := errors.get((i, i))):
            raise ModelError(
                f"the error of {names[i]} has a covariance but no variance, so it has no "
                "correlation; give it a variance"
            )
        return 1 / square_root(variance, positive)

    def covariance(i: int, j: int, x: Scalar) -> Scalar:
        return x / variances[i].scalar(0) if i == j else x * error_scale(i) * error_scale(j)

    scaled = {
        "coefficient": {
            (i, j): x * deviations[j] * scales[i] for (i, j), x in coefficients.items()
        },
        "covariance": {(i, j): covariance(i, j, x) for (i, j), x in errors.items()},
        "intercept": {(i, j): x * scales[i] for (i, j), x in intercepts.items()},
    }
    known = accepted(model.structure())

    def matrix(cells: Cells, columns: tuple[str, ...] | None) -> Matrix:
        shape = size, 1 if columns is None else size
        result = Matrix.from_entries(shape, cells, model.backend)
        return accepting(result.named(names, columns), known)

    def value(kind: str, row: str, column: str | None = None) -> Scalar | int:
        i, j = system.index[row], 0 if column is None else system.index[column]
        if kind == "rescaled covariance":
            return scales[i] * scales[j] * errors.get((i, j), 0)
        return scaled[kind].get((i, j), 0)

    labels = {label: value(*cell) for label, cell in model.labels.cells.items()}
    return Standardized(
        matrix(scaled["coefficient"], names),
        matrix(scaled["covariance"], names),
        matrix(scaled["intercept"], None),
        {name: substituted(x, labels) for name, x in model.labels.definitions.items()},
        model.reading,
    )


def _variance(model: Model, name: str) -> Matrix:
    """Var(name) alone, over only its own parameters, which keeps the roots of it cheap."""
    return compact(model.marginal(name).covariance())
