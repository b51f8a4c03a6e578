"""Check the models that make up groups, and join what they define."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from gaussym.algebra import Scalar, Value, accepting
from gaussym.arguments import by_name, group_names, group_tags
from gaussym.errors import ModelError, SingularMatrixError, listing, unknown
from gaussym.expressions.formula import fresh_name
from gaussym.expressions.tree import Symbol
from gaussym.model.definitions import without_definitions
from gaussym.model.gaussian import Gaussian
from gaussym.model.model import Model

Member = TypeVar("Member", bound=Gaussian)

_EXAMPLE = 'as in Groups({"mz": first, "dz": second})'


class UnknownGroupError(ModelError, KeyError):
    """No group has this name. It is a `KeyError` too, as a mapping's must be."""

    __str__ = ModelError.__str__


def read_members(models: Mapping[Any, Member]) -> dict[str, Member]:
    """The models by name, all on one backend."""
    if not isinstance(models, Mapping) or not models:
        raise ModelError(f"give the groups as a dictionary of names and models, {_EXAMPLE}")
    members = dict(zip(group_names(models), models.values(), strict=True))
    for name, model in members.items():
        if not isinstance(model, Gaussian):
            raise ModelError(
                f"the group {name} is of type {type(model).__name__}, not a model; build one with "
                "Model.parse(text) or Model.from_lavaan(text)"
            )
    if len(backends := {model.backend.name for model in members.values()}) > 1:
        raise ModelError(
            f"the groups are on the backends {listing(sorted(backends))}; build them all with the "
            "same backend="
        )
    return members


def joined_definitions(members: Mapping[str, Gaussian]) -> dict[str, Scalar]:
    """The models' definitions. Where groups differ on a name, each gets its group's after it."""
    meanings: dict[str, dict[str, Scalar]] = {}
    only_defined = set()
    for tag, model in zip(group_tags(list(members)), members.values(), strict=True):
        for name, value in model.defined_scalars.items() if isinstance(model, Model) else ():
            meanings.setdefault(name, {})[tag] = value
            if name not in model.parameters:
                only_defined.add(name)
    parameters = {name for model in members.values() for name in model.parameters}
    joined: dict[str, Scalar] = {}
    for name, values in meanings.items():
        first, *others = values.values()
        is_parameter_elsewhere = name in only_defined and name in parameters
        if all(value == first for value in others) and not is_parameter_elsewhere:
            joined[name] = first
            continue
        for tag, value in values.items():
            joined[fresh_name(f"{name}_{tag}", {*meanings, *joined, *parameters})] = value
    return joined


def followed_definitions(
    definitions: Mapping[str, Scalar], before: Mapping[str, Gaussian], after: Mapping[str, Gaussian]
) -> dict[str, Scalar]:
    """The definitions once the groups have changed. Those that are the models' own follow them."""
    if not all(isinstance(model, Model) for model in after.values()):
        return dict(definitions)
    former, own = joined_definitions(before), joined_definitions(after)
    inherited = {name for name, x in definitions.items() if name in former and former[name] == x}
    followed = {
        name: own[name] if name in inherited else value
        for name, value in definitions.items()
        if name in own or name not in inherited
    }
    return followed | {name: x for name, x in own.items() if name not in followed}


def read_definitions(
    texts: Mapping[Any, Value], earlier: Mapping[str, Scalar], members: Mapping[str, Gaussian]
) -> dict[str, Scalar]:
    """The `earlier` definitions and some more, each of which may use those before it."""
    backend = next(iter(members.values())).backend
    parameters = {name for model in members.values() for name in model.accepted_parameters}
    definitions = dict(earlier)
    for name, text in by_name(texts).items():
        if name in parameters:
            raise ModelError(f"{name} is a parameter; give the definition another name")
        known = sorted({*parameters, *definitions})
        value = Scalar(Symbol(text) if isinstance(text, str) and text in known else text, backend)
        for used in set(value.parameters).difference(known):
            raise ModelError(f"in the definition of {name}, {unknown('parameter', used, known)}")
        definitions[name] = without_definitions(value, definitions, parameters)
    return definitions


def accepting_names(member: Gaussian, names: Collection[str]) -> Gaussian:
    """The same group, whose `subs` also takes these names."""
    system = member.system
    return member.over(replace(system, intercepts=accepting(system.intercepts, names)))


def in_group(name: str, group: str) -> str:
    """What a variable or a moment is called beside those of the other groups."""
    return f"{name} in {group}"


@contextmanager
def within(group: str) -> Iterator[None]:
    """Say in which group a fault is."""
    try:
        yield
    except (ModelError, SingularMatrixError) as error:
        raise type(error)(f"in the group {group}, {error}") from None
