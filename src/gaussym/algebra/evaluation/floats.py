"""Floating-point values of entries, free of the error that cancelling terms would bring."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from gaussym.algebra.evaluation.exact import exact_floats
from gaussym.algebra.evaluation.precise import NoValueError, PreciseRunner
from gaussym.algebra.evaluation.program import Program
from gaussym.algebra.rational.conversion import once_each
from gaussym.algebra.rational.entry import Entry
from gaussym.algebra.rational.field import Field
from gaussym.algebra.rational.reading import Value, read_values
from gaussym.algebra.rational.substitution import require_positive, substitute
from gaussym.errors import ModelError, listing
from gaussym.expressions.arrays import spread


def to_floats(field: Field, entries: Sequence[Entry], values: Mapping[str, Value]) -> list[float]:
    """The entries at `values`, which must cover their parameters and may hold other names."""
    values = spread(values, field.known)
    require_positive(field, values)
    generators = field.occurring(entries)
    if not generators:
        try:
            return once_each(lambda x: float(field.constant(x) or 0), entries)
        except OverflowError:
            pass  # reported below
    names = [g for g in generators if isinstance(g, str)]
    _require_numbers([name for name in names if name not in values])
    source, given = read_values([values[name] for name in names], field.backend)
    _require_numbers(source.occurring(given))
    constants = dict(zip(names, map(source.constant, given), strict=True))
    point: dict[str, Fraction] = {name: x for name, x in constants.items() if x is not None}
    # A value such as sqrt(2) becomes part of the formulas.
    field, entries = substitute(field, entries, {x: values[x] for x in names if x not in point})
    is_rational = len(point) == len(generators)
    if is_rational and (floats := exact_floats(field, entries, point)) is not None:
        return floats
    # A program takes calls and extreme values, and finds out why a value does not exist.
    program = Program(field, list(point), entries)
    results = once_each(program.entry, entries)
    try:
        return PreciseRunner(program.steps.instructions).run(results, list(point.values()))
    except NoValueError as error:
        at = f" at {listing(f'{name} = {values[name]}' for name in names)}" if names else ""
        raise ModelError(f"a value cannot be computed{at}: {error}") from None


def _require_numbers(generators: Sequence[object]) -> None:
    if missing := [g for g in generators if isinstance(g, str)]:
        raise ModelError(f"no number is given for {listing(missing)}; add it to the values")
