"""Floating-point values of entries, free of the error that cancelling terms would bring."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import fsum, nan, prod
from sys import float_info
from typing import Any

from gaussym.algebra.backend import Powers
from gaussym.algebra.denominator import Denominator
from gaussym.algebra.field import Entry, Field
from gaussym.algebra.ring import Polynomial
from gaussym.algebra.substitution import substitute
from gaussym.algebra.transport import once_each, writer
from gaussym.algebra.values import Value
from gaussym.errors import ModelError, listing

_ALWAYS_EXACT = 2_000  # terms
_CANCELLATION = 32  # floats may lose five bits
_SAFE_RANGE = 1e-150, 1e150


def to_floats(field: Field, entries: Sequence[Entry], values: Mapping[str, Value]) -> list[float]:
    """The entries at `values`, which must cover their parameters and may hold other names.

    Small matrices, and entries whose terms cancel, are computed exactly and rounded once.
    """
    if any(isinstance(g, str) and g not in values for g in field.generators):
        _require_numbers([g for g in field.occurring(entries) if g not in values])
    if sum(map(field.size, entries)) <= _ALWAYS_EXACT:
        return _exactly(field, entries, values)
    floats = once_each(_in_floats(field, entries, values), entries)
    doubtful = [k for k, value in enumerate(floats) if value != value]
    for k, value in zip(
        doubtful, _exactly(field, [entries[k] for k in doubtful], values), strict=True
    ):
        floats[k] = value
    return floats


def _exactly(field: Field, entries: Sequence[Entry], values: Mapping[str, Value]) -> list[float]:
    field, entries = substitute(field, entries, values)
    _require_numbers(field.occurring(entries))
    return once_each(lambda x: _float(field, x), entries)


def _in_floats(
    field: Field, entries: Sequence[Entry], values: Mapping[str, Value]
) -> Callable[[Entry], float]:
    """A function that evaluates an entry in floats, and gives NaN where they cannot be trusted."""
    present = field.occurring(entries)
    numbers = _exactly(field, list(map(field.generator, present)), values)
    point = {field.index[g]: x for g, x in zip(present, numbers, strict=True)}
    low, high = _SAFE_RANGE

    @cache
    def monomial(powers: Powers) -> float:
        factors = [point[i] ** exponent for i, exponent in powers]
        # Were small factors to underflow, large ones could not bring them back.
        return prod(factors) if prod(abs(x) for x in factors if abs(x) > 1) < 1e100 else nan

    def polynomial(p: Polynomial) -> float:
        terms = field.backend.terms(p)
        parts = [c * monomial(powers) for powers, c in terms]
        total = fsum(parts)
        floor = max(sum(map(abs, parts)) / _CANCELLATION, low * max(abs(c) for _, c in terms))
        return total if floor < abs(total) < high else nan

    @cache
    def below(d: Denominator) -> float:
        parts = (polynomial(f.polynomial) ** count for f, count in d.factors.items())
        return prod(parts, start=polynomial(d.term))

    def entry(x: Entry) -> float:
        numerator, d = field.parts(x)
        try:
            return polynomial(numerator) / below(d) if low < abs(below(d)) < high else nan
        except (OverflowError, ValueError):
            return nan

    return entry


def _require_numbers(generators: Sequence[object]) -> None:
    if missing := [g for g in generators if isinstance(g, str)]:
        raise ModelError(f"no number is given for {listing(missing)}; add it to the values")


def _float(field: Field, x: Entry) -> float:
    value: Any = field.constant(x)
    if value is None:
        from gaussym.algebra.sampling import approximate

        value = approximate(writer(field)(x))
    if abs(value) > float_info.max:
        raise ModelError("a value is too large for a float; use subs for the exact one")
    return float(value)
