"""What `subs`, `given` and their like do to a source, and to its unrolled model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice
from typing import Any, Literal, NamedTuple

from gaussym.algebra import Scalar, Value, to_tree
from gaussym.arguments import by_name, is_matrix, name_of, read_size
from gaussym.errors import ModelError, unknown
from gaussym.expressions.families import members, read_member
from gaussym.expressions.indices import Scope
from gaussym.expressions.tree import Indexed, Symbol, symbols, walk
from gaussym.model.gaussian import Gaussian
from gaussym.model.infinite import is_infinite
from gaussym.model.model import Model
from gaussym.multilevel.errors import NeedsSizesError, UnitApartError
from gaussym.multilevel.notation import GrammarText
from gaussym.multilevel.reading.parsed import Parsed
from gaussym.multilevel.reading.passes import Passes
from gaussym.multilevel.source import Source
from gaussym.multilevel.view import View, items_of
from gaussym.syntax.statements import Declaration, all_ranges, expressions

_MOST_CHOICES = 6


class Step(NamedTuple):
    """A call of `marginal` or `given`, with the value of each item if it has one."""

    kind: Literal["marginal", "given"]
    items: Mapping[Any, Value | None]

    def applied(self, view: View) -> View:
        if self.kind == "marginal":
            return view.marginal(list(self.items))
        return view.conditioned(self.items)

    def after(self, old: Source, new: Source) -> "Step":
        """The step with the values that a `subs` has put into the source."""
        passes, latest = Passes(new), new.substitutions[len(old.substitutions) :]

        def changed(item: Any) -> Any:
            tree = to_tree(item)
            replaced = passes.replaced(tree, latest)
            return item if replaced is tree else GrammarText().tree(replaced)

        items = self.items.items()
        return Step(self.kind, {changed(k): x if x is None else changed(x) for k, x in items})


def view_of(source: Source, steps: Sequence[Step]) -> View:
    """The view after some steps.

    A given size stays a symbol in the derivation if it can, so that 1,000 units cost no more than
    2. Where its units differ, its range is written out.
    """
    needed = replace(source, sizes={}).open_sizes
    given = [name for name in needed if source.sizes.get(name, 0) > 1]
    for count in range(len(given), 0, -1):
        for held in islice(combinations(given, count), _MOST_CHOICES):
            with suppress(NeedsSizesError):
                return _after(source, held, steps)
    return _after(source, (), steps)


def _after(source: Source, held: Sequence[str], steps: Sequence[Step]) -> View:
    try:
        view = View.whole(parsed := Parsed(source, held))
        source = replace(source, apart=parsed.source.apart)
        for step in steps:
            view = step.applied(view)
    except UnitApartError as error:
        return _after(source.with_unit_apart(error), held, steps)
    return view


def read_sizes(sizes: Mapping[str, Any] | None) -> dict[str, int]:
    if not isinstance(sizes, Mapping | None):
        raise ModelError(f"give the sizes by name, as in n=3 or {{'n': 3}}, not as {sizes!r:.40}")
    return {name: read_size(x, f"the size {name}") for name, x in by_name(sizes or {}).items()}


def unrolled_view(model: Model, view: View, sizes: Scope) -> Gaussian:
    """The variables of the unrolled model that a view keeps, given those that it is given."""
    sizes = {**sizes, **view.parsed.held}
    given: dict[str, Any] = {
        name: view.values.get(x) for x in view.given for name in view.members(x, sizes)
    }
    kept = [name for x in view.kept for name in view.members(x, sizes)]
    return (model.given(given) if given else model).marginal(kept)


def substituted_source(source: Source, values: Mapping[Any, Value]) -> Source:
    """The source with values for some parameters, and numbers for some sizes."""
    named = by_name(values)
    sizes = read_sizes({name: x for name, x in named.items() if name in source.open_sizes})
    source = replace(source, sizes={**source.sizes, **sizes})
    plain, running, fixed = _parameters(source)
    families = running | fixed
    rest, scalars = {}, dict[str, Value]()
    for name, value in ((k, x) for k, x in named.items() if k not in sizes):
        family = _family(name, families)
        stem = family.partition("[")[0]
        if members(stem, [read_member(name)]) and stem in running:
            if read_member(name) not in plain and not _is_in_use(source, read_member(name)):
                raise ModelError(f"there is no {name}; see where the range of {stem} starts")
            scalars[read_member(name)] = _value(name, value, source, plain)
        elif family not in families or (is_matrix(value) and members(family, plain)):
            rest[family] = value
        elif is_matrix(value):
            raise ModelError(
                f"{family} has a member for each unit; give one value for all, or give their "
                "number too, as with subs({'n': 3, ...}) or --size n=3"
            )
        else:
            # An earlier value, such as l[2] for l[1], holds a member by its plain name.
            earlier = members(family, plain.intersection(source.substituted_names)).values()
            value = _value(family, value, source, plain)
            scalars = dict.fromkeys([family, *earlier], value) | scalars
    for name, value in by_name(rest, frozenset(plain | families)).items():
        scalars[name] = _value(name, value, source, plain)
    return replace(source, substitutions=(*source.substitutions, scalars)) if scalars else source


def _is_in_use(source: Source, member: str) -> bool:
    """Whether a value for this member of a family over an open range would go anywhere."""
    passes = _counting_passes(replace(source, substitutions=(*source.substitutions, {member: 1})))
    try:
        passes.statements()
    except NeedsSizesError:  # it is too far into its range to be set apart
        return True
    return any(read_member(GrammarText().tree(x)) == member for x in passes.with_values)


def _value(name: str, value: Value, source: Source, parameters: set[str]) -> Value:
    """A value that is the same for all units, and holds no variable."""
    if is_infinite(value):
        return value
    letters = {span.index for x in source.statements for span in all_ranges(x)} - parameters
    if isinstance(value, str):
        for member in (x for x in walk(to_tree(value)) if isinstance(x, Indexed) and symbols(x)):
            raise ModelError(
                f"{GrammarText().tree(member)} differs by unit; give {name} one value for all, or "
                "write this one into the equations"
            )
    scalar = Scalar(value, source.backend)
    for used in (x for x in scalar.parameters if x in source.families or x in letters):
        raise ModelError(f"{used} is a variable or an index; give {name} another value")
    return scalar


def parameter_names(source: Source, names: object) -> tuple[str, ...]:
    """Some parameters or families of them, unless one is unknown."""
    plain, running, fixed = _parameters(source)
    families = running | fixed
    found = tuple(_family(name_of(name), families) for name in items_of(names))
    for name in found:
        if name not in plain | families and not members(name, plain):
            raise ModelError(unknown("parameter", name, sorted(plain | families)))
    return found


def _family(name: str, families: set[str]) -> str:
    """l for l[i]. Any other name stays as it is."""
    family, _, slots = name.partition("[")
    return family if family in families and slots.rstrip("]").strip().isidentifier() else name


def _parameters(source: Source) -> tuple[set[str], set[str], set[str]]:
    """The plain names of parameters, the families over open ranges, and those with numbers."""
    plain, families, passes = set[str](), set[str](), _counting_passes(source)
    source = passes.source
    for statement in (x for x in passes.statements() if not isinstance(x, Declaration)):
        taken = {*source.families, *source.open_sizes, *(x.index for x in all_ranges(statement))}
        for node in walk(*expressions(statement)):
            if isinstance(node, Symbol | Indexed) and node.name not in taken:
                (families if isinstance(node, Indexed) else plain).add(str(node.name))
    return plain, families, {x.name for x in passes.fixed}


def _counting_passes(source: Source) -> Passes:
    """Only the given sizes that count parameters are written out. Others may be in thousands."""
    counting = _counting_sizes(source)
    return Passes(replace(source, sizes={k: x for k, x in source.sizes.items() if k in counting}))


def _counting_sizes(source: Source) -> set[str]:
    """The names that the indices of parameters depend on."""
    found: set[str] = set()
    for statement in source.statements:
        indexed = (x for x in walk(*expressions(statement)) if isinstance(x, Indexed))
        names = set(symbols(*(x for x in indexed if x.name not in source.families)))
        for span in reversed(list(all_ranges(statement))):
            names |= symbols(span.first, span.last).keys() if span.index in names else set()
        found |= names
    return found
