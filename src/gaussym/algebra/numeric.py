"""Floating-point values of entries, rounded once from the exact ones."""

from collections.abc import Mapping, Sequence

from gaussym.algebra.field import Entry, Field
from gaussym.algebra.substitution import substitute
from gaussym.algebra.transport import writer
from gaussym.algebra.values import Value
from gaussym.errors import ModelError, listing


def to_floats(field: Field, entries: Sequence[Entry], values: Mapping[str, Value]) -> list[float]:
    """The entries at `values`, which must cover their parameters and may hold other names."""
    if any(isinstance(g, str) and g not in values for g in field.generators):
        _require_numbers([g for g in field.occurring(entries) if g not in values])
    field, entries = substitute(field, entries, values)
    _require_numbers(field.occurring(entries))
    floats = {key: _float(field, x) for key, x in {id(x): x for x in entries}.items()}
    return [floats[id(x)] for x in entries]


def _require_numbers(generators: Sequence[object]) -> None:
    if missing := [g for g in generators if isinstance(g, str)]:
        raise ModelError(f"no number is given for {listing(missing)}; add it to the values")


def _float(field: Field, x: Entry) -> float:
    if (value := field.constant(x)) is None:
        from gaussym.algebra.sampling import approximate

        return approximate(writer(field)(x))
    try:
        return float(value)
    except OverflowError:
        raise ModelError("a value is too large for a float; use subs for the exact one") from None
