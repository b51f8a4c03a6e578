"""The parameters that a matrix or a scalar carries beyond those that occur in it."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

from gaussym.algebra.linalg.matrix import DomainMatrix
from gaussym.algebra.matrix import Matrix, unify, wrap
from gaussym.algebra.rational.conversion import move
from gaussym.algebra.rational.field import Field
from gaussym.algebra.rational.reading import Value
from gaussym.algebra.scalar import Scalar, wrap_scalar
from gaussym.arguments import by_name
from gaussym.expressions.formula import as_positive
from gaussym.expressions.tree import Symbol

Exact = TypeVar("Exact", Matrix, Scalar)


def together(*matrices: Matrix) -> list[Matrix]:
    """The same matrices over all their parameters, so that combining them converts nothing."""
    pairs = zip(matrices, unify(*matrices)[1], strict=True)
    return [wrap(values, matrix.row_names, matrix.column_names) for matrix, values in pairs]


def compact(matrix: Matrix) -> Matrix:
    """The same matrix over only the generators that occur in it, since the others cost time."""
    source, (values,) = unify(matrix)
    entries = values.entries()
    occurring = source.occurring(entries)
    if len(occurring) == len(source.generators):
        return matrix
    field = Field(source.backend, occurring, source.known)
    values = values.refilled(field, move(entries, source, field))
    return wrap(values, matrix.row_names, matrix.column_names)


def accepted(*results: Matrix | Scalar) -> frozenset[str]:
    """The names that the `subs` of any of these takes."""
    return frozenset[str]().union(*(x.accepted_parameters for x in results))


def accepting(x: Exact, names: Iterable[str]) -> Exact:
    """The same result, whose `subs` also takes these names, as it must those of its model.

    >>> accepting(Scalar("a"), ["b"]).subs({"a": 1, "b": 2})
    1
    """
    if isinstance(x, Scalar):
        return wrap_scalar(x.field.knowing(names), x.entry)
    field, (values,) = unify(x)
    values = DomainMatrix(field.knowing(names), values.rows, values.width)
    return wrap(values, x.row_names, x.column_names)


def assuming_positive(x: Exact, names: Collection[str]) -> Exact:
    """The same result where these parameters are above 0, as they are in all that is made of it.

    >>> assuming_positive(Scalar("sqrt(s^2*v)"), ["s"])
    s*sqrt(v)
    """
    if not names:
        return x
    field = x.field if isinstance(x, Scalar) else unify(x)[0]
    marked = {g: as_positive(g) for g in field.generators if isinstance(g, str) and g in names}
    # A call may have been read before the names in it were known to be positive.
    if field.calls or any(name is not g for g, name in marked.items()):
        return x.subs({g: Symbol(name) for g, name in marked.items()})
    return x


def substituted(x: Exact, values: Mapping[Any, Value]) -> Exact:
    """`x.subs(values)` for names that are checked already: those that x lacks are passed over.

    >>> substituted(Scalar("a"), {"a": 1, "b": 2})
    1
    """
    names = x.accepted_parameters
    return x.subs({name: value for name, value in by_name(values).items() if name in names})
