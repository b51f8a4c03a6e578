"""The names that `:=` gives to functions of the parameters."""

from collections.abc import Container, Mapping, Set
from contextlib import suppress
from numbers import Real

from gaussym.algebra import BackendLike, Scalar, Value, substituted
from gaussym.errors import GaussymError
from gaussym.model.infinite import is_infinite


def without_definitions(
    x: Scalar, definitions: Mapping[str, Scalar], taken: Container[str] = ()
) -> Scalar:
    """x with each defined name replaced by its formula, unless that name is `taken` already.

    >>> without_definitions(Scalar("d + e"), {"d": Scalar("2*a"), "e": Scalar("b")}, {"e"})
    2*a + e
    """
    used = [name for name in x.parameters if name in definitions and name not in taken]
    return x.subs({name: definitions[name] for name in used}) if used else x


def values_without_definitions(
    values: Mapping[str, Value],
    definitions: Mapping[str, Scalar],
    backend: BackendLike,
    taken: Container[str] = (),
) -> dict[str, Value]:
    """The same for the values that a user gives. Those without a defined name stay as they are."""
    result = dict(values)
    for name, value in values.items() if definitions else ():
        if not (value is None or isinstance(value, Real | list) or is_infinite(value)):
            x = Scalar(value, backend)
            if (replaced := without_definitions(x, definitions, taken)) is not x:
                result[name] = replaced
    return result


def defined_at(
    definitions: Mapping[str, Scalar], values: Mapping[str, Value], infinite: Set[str]
) -> dict[str, Scalar]:
    """The := names at other values of the parameters, but for those that have no value there."""
    result = {}
    for name, formula in definitions.items():
        if infinite.isdisjoint(formula.parameters):
            with suppress(GaussymError):
                result[name] = substituted(formula, values)
    return result
