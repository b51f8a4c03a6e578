"""The series that a multilevel model keeps and is given, and the queries that name them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

from gaussym.algebra import Scalar, Value, substituted, to_tree
from gaussym.algebra.sympy_bridge import Expr
from gaussym.arguments import is_sequence
from gaussym.errors import ModelError, unknown
from gaussym.expressions.sums import partly_written_out
from gaussym.expressions.tree import Aggregate, CallNode, Indexed, Node, Symbol, symbols, walk
from gaussym.multilevel.atoms import renamed
from gaussym.multilevel.design import Design
from gaussym.multilevel.errors import UNROLL, needs_sizes, sets_apart
from gaussym.multilevel.layout import (
    Form,
    Index,
    Label,
    Series,
    Term,
    number_of,
    settings,
    weighted_sum,
)
from gaussym.multilevel.moments import Conditional
from gaussym.multilevel.notation import EQUALS, SPAN, GrammarText
from gaussym.multilevel.reading.parsed import Parsed
from gaussym.multilevel.reading.passes import query_tree
from gaussym.printing.notation import Notation


class Query(NamedTuple):
    """A linear expression as written and as read, with the indices that each label is used on."""

    tree: Node
    form: Form
    labels: Mapping[Label, Sequence[Index]]


@dataclass(frozen=True)
class View:
    """`queries` has the expression that each derived series stands for."""

    parsed: Parsed
    design: Design
    kept: tuple[Series, ...]
    observed: tuple[Series, ...]
    given: tuple[Series, ...] = ()
    values: Mapping[Series, Scalar] = field(default_factory=dict)
    queries: Mapping[Series, Query] = field(default_factory=dict)

    @classmethod
    def whole(cls, parsed: Parsed) -> "View":
        return cls(parsed, parsed.design, tuple(parsed.layout.variables.values()), parsed.observed)

    @cached_property
    def conditional(self) -> Conditional:
        return Conditional(self.design, self.given, self.values)

    @cached_property
    def joint(self) -> Conditional:
        """The design given the kept series too. Their K given the others is a part of its K."""
        return Conditional(self.design, self.kept + self.given)

    def marginal(self, items: Sequence[object]) -> "View":
        view, series = self._with_series(items)
        # Of a family, the units that are not given are meant.
        running = {x.family for x in series if x not in self.given}
        series = tuple(x for x in series if x not in self.given or x.family not in running)
        for x in series:
            if x in self.given or not (x in self.kept or x in view.queries):
                state = "given" if x in self.given else "left out already"
                raise ModelError(f"{x.name} is {state}; keep only the model's other variables")
        return replace(view, kept=series, observed=series)

    def conditioned(self, items: Mapping[object, Value | None]) -> "View":
        view, values, given = self, dict(self.values), list(self.given)
        for item, value in items.items():
            view, series = view._with_series([item])
            if twice := [x for x in series if x in given]:
                raise ModelError(f"{twice[0].name} is given twice; name it once")
            given += series
            if value is None:
                continue
            if len(series) > 1 or series[0].indices:
                raise ModelError(
                    f"{series[-1].name} has a value for each unit, so give it without values and "
                    f"put them into the result, or {UNROLL}"
                )
            values[series[0]] = self.design.atoms.scalar(value)
        kept, observed = (
            tuple(x for x in old if x not in given) for old in (view.kept, view.observed)
        )
        return replace(view, kept=kept, observed=observed, given=tuple(given), values=values)

    def query(self, item: object) -> Query:
        """A linear expression in members, sums and means."""
        return item if isinstance(item, Query) else self._joined(self._cases(item))

    def estimand(self, item: object, estimated: Iterable[str]) -> Query:
        """A function of the `estimated` and the known parameters, as the constant of a form."""
        parsed, query = self.parsed, self._joined(self._cases(item, self._read))
        if query.form.terms or query.form.variance:
            raise ModelError("the delta method takes a function of the parameters, and no variable")
        names = [*estimated, *parsed.known]
        for name in (x for x in parsed.names_in([query.form.constant]) if x not in names):
            if any(name in values for values in parsed.source.substitutions):
                raise ModelError(
                    f"{item!s:.80} covers {name}, which subs has replaced; name only parameters "
                    "that are left, and a member by its number"
                )
            raise ModelError(unknown("parameter", name, [*names, *parsed.definitions]))
        self._check_labels(query)
        return query

    def member(self, item: object) -> Query:
        """One of the kept variables, which may stand for an expression, as a form in those."""
        atoms, cases = self.design.atoms, []
        every = [(atoms.one, item)] if isinstance(item, Query) else self._cases(item)
        for weight, query in every:
            with _naming(item):
                labels = _one_for_each(query)
            if series := self._among(self.kept, query):
                form = Form({Term.of(series, labels): atoms.one}, atoms.zero, atoms.zero)
                cases.append((weight, Query(every[0][1].tree, form, query.labels)))
        if not cases:
            names = ", ".join(self.name(x) for x in self.kept)
            raise ModelError(
                f"K is of the variables {names}; name one of them, or choose others with marginal"
            )
        return self._joined(cases) if cases[1:] else cases[0][1]

    def at(self, series: Series, letters: Mapping[Index, str]) -> Query:
        """The query for a series at some letters, which stand for no unit that is apart."""
        if series not in self.queries:
            return self._checked(series.named(*(letters[index] for index in series.indices)))
        query = self.queries[series]
        names = {label: letters[index] for index, label in _one_for_each(query).items()}
        return self._checked(renamed(query.tree, names))

    @cached_property
    def names(self) -> list[str]:
        """The names that a formula may hold, which no index can take."""
        parsed, source = self.parsed, self.parsed.source
        nodes = walk(*(query.tree for query in self.queries.values()))
        letters = (span.index for x in nodes if isinstance(x, Aggregate) for span in x.ranges)
        families = (*source.families, *(x.family for x in parsed.layout.parameters.values()))
        sizes = (*source.open_sizes, *source.sizes)
        return [*self._parameters, *families, *sizes, *parsed.definitions, *letters]

    def bounds(self, letters: Iterable[tuple[Label, Index]]) -> tuple[Expr, ...]:
        """The bounds on some letters that stand only for the units after those that are apart."""
        apart = ((self.design.atoms.scalar(Symbol(x)), self.parsed.apart(i)) for x, i in letters)
        return tuple(letter.to_sympy() >= units[-1] + 1 for letter, units in apart if units)

    def name(self, series: Series) -> str:
        return series.family if series in self.queries else series.name

    def trees(self, series: Sequence[Series]) -> tuple[Node, ...]:
        """Some series for printing: a whole family by its name, and a part of one as x[1..n]."""
        trees: list[Node] = []
        for x in series:
            if x in self.queries:
                trees.append(self.queries[x].tree)
            elif set(self.parsed.layout.family(x.family)) <= set(series):
                trees.append(Symbol(x.family))
            else:
                trees.append(Indexed(x.family, tuple(map(_slot_tree, x.slots))))
        return tuple(dict.fromkeys(trees))

    def given_trees(self) -> tuple[Node, ...]:
        """The given series for printing, with their values."""
        valued = [CallNode(EQUALS, (*self.trees([x]), y.short())) for x, y in self.values.items()]
        return *self.trees([x for x in self.given if x not in self.values]), *valued

    def members(self, series: Series, sizes: Mapping[str, int]) -> list[str]:
        """The variables of the unrolled model, or its expressions, that a series stands for."""
        if series not in self.queries:
            return series.members(sizes)
        query = self.queries[series]
        letters = _one_for_each(query)
        scopes = ({letters[i]: x for i, x in units.items()} for units in settings(letters, sizes))
        every = {**self.parsed.source.sizes, **sizes}
        return [Notation().tree(partly_written_out(query.tree, every | x)) for x in scopes]

    def _with_series(self, items: Sequence[object]) -> tuple["View", tuple[Series, ...]]:
        """The series that some names stand for. An expression becomes a new one."""
        view, found = self, list[Series]()
        for item in items:
            name = str(item).strip()
            if family := self.parsed.layout.family(name):
                found += family
                continue
            for _, query in self._cases(item):
                view, series = view._with_query(query, item)
                found.append(series)
        if len(set(found)) < len(found):
            twice = next(x for x in found if found.count(x) > 1)
            raise ModelError(f"{view.name(twice)} is named twice; name it once")
        return view, tuple(found)

    def _with_query(self, query: Query, item: object) -> tuple["View", Series]:
        for label, (index, *_) in query.labels.items():
            if (unit := number_of(label)) is not None:
                raise sets_apart(None, f"{item!s:.80}", index.first, index.last, unit)
            if label in self.parsed.source.open_sizes:
                raise needs_sizes(None, f"{item!s:.80} sets the last unit apart")
        with _naming(item):
            indices = tuple(_one_for_each(query))
        if series := self._among((*self.parsed.layout.variables.values(), *self.queries), query):
            return self, series
        series, form = Series(GrammarText().tree(query.tree), indices), self._at_own_labels(query)
        design = self.design.with_equations({series: form})
        design = replace(design, derived={**design.derived, series: form})
        return replace(self, design=design, queries={**self.queries, series: query}), series

    def _cases(
        self, item: object, read: Callable[[object], Query] | None = None
    ) -> list[tuple[Scalar, Query]]:
        """A query at each unit that is apart and at the others, with the δ's that say when."""
        read = read or self._checked
        atoms, query = self.design.atoms, read(item)
        choices: list[list[tuple[Scalar, dict[Label, int]]]] = []
        for label, indices in query.labels.items():
            index = max(indices, key=lambda x: len(self.parsed.apart(x)))
            units = self.parsed.apart(index) if number_of(label) is None else ()
            apart = [(atoms.delta(label, index.numbered(x)), {label: x}) for x in units]
            choices.append([(1 - atoms.added(x for x, _ in apart), {}), *apart])
        cases = []
        for choice in product(*choices):
            numbers = {label: x for _, units in choice for label, x in units.items()}
            case = read(renamed(query.tree, numbers)) if numbers else query
            cases.append((prod((weight for weight, _ in choice), start=atoms.one), case))
        return cases

    def _joined(self, cases: Sequence[tuple[Scalar, Query]]) -> Query:
        """The sum of some cases, written as the first."""
        atoms, (tree, _, labels) = self.design.atoms, cases[0][1]
        apart = {
            index.numbered(unit): [index]
            for indices in (labels.values() if cases[1:] else ())
            for index in indices
            for unit in self.parsed.apart(index)
        }
        form = weighted_sum([(weight, x.form) for weight, x in cases], atoms.zero)
        return Query(tree, form, {**labels, **apart})

    def _among(self, series: Iterable[Series], query: Query) -> Series | None:
        indices = _one_for_each(query).keys()
        return next((x for x in series if set(x.indices) == indices and self._is(x, query)), None)

    def _is(self, series: Series, query: Query) -> bool:
        atoms, own = self.design.atoms, {index: index.own for index in series.indices}
        itself = Form({Term.of(series, own): atoms.one}, atoms.zero, atoms.zero)
        return self._at_own_labels(query) == self.design.derived.get(series, itself)

    def _at_own_labels(self, query: Query) -> Form:
        atoms, form = self.design.atoms, query.form
        varying = {label: i.own for i, label in _one_for_each(query).items() if i is atoms.varying}
        terms = {
            Term.of(series, {index: index.own for index, _ in labels}): atoms.relabelled(x, varying)
            for (series, labels), x in form.terms.items()
        }
        return Form(terms, atoms.relabelled(form.constant, varying), atoms.zero)

    def _checked(self, item: object) -> Query:
        with _naming(item):
            query = self._read(item)
            if query.form.variance:
                raise ModelError("N(…) is a new error term; give it an equation in the model")
            self._check_variables(query)
            self._check_labels(query)
        return query

    def _read(self, item: object) -> Query:
        parsed, tree, reader = self.parsed, to_tree(item), self.parsed.reader()
        form = reader.form(query_tree(tree, parsed.source, reader.is_by_unit), {})
        terms = {term: substituted(x, parsed.definitions) for term, x in form.terms.items()}
        constant = substituted(form.constant, parsed.definitions)
        return Query(tree, Form(terms, constant, form.variance), reader.labels)

    @cached_property
    def _parameters(self) -> set[str]:
        return set(self.parsed.parameters(self.design, list(self.design.equations)))

    def _check_variables(self, query: Query) -> None:
        """A new name may be a weight, but no term of its own."""
        parsed, (tree, form, labels) = self.parsed, query
        for name in parsed.names_in([form.constant]).keys() - self._parameters - parsed.known:
            raise ModelError(unknown("variable", name, [x.name for x in self.kept]))
        if not labels and parsed.source.families.isdisjoint(symbols(tree)) and not form.terms:
            raise ModelError(
                "there is no variable; write a sum of variables, such as y[i] - b*x[i]"
            )

    def _check_labels(self, query: Query) -> None:
        """A label must not be a name that the formulas hold."""
        source, weights = self.parsed.source, self.parsed.names_in(list(query.form.terms.values()))
        taken = {*self._parameters, *weights, *source.families, *source.open_sizes}
        taken |= {x.family for x in self.parsed.layout.parameters.values()}
        for label, indices in query.labels.items():
            is_last = all(index.last == Symbol(label) for index in indices)
            if label in taken and not is_last:
                kind = "size" if label in source.open_sizes else "name in the model"
                raise ModelError(f"{label} is a {kind}; choose another letter for the index")


def items_of(names: object) -> list[object]:
    """One name or expression, or several."""
    if isinstance(names, set | frozenset):
        return sorted(names, key=str)
    return list(names) if is_sequence(names) else [names]  # type: ignore[call-overload]


def _slot_tree(slot: int | Index) -> Node:
    return CallNode(SPAN, (slot.first, slot.last)) if isinstance(slot, Index) else to_tree(slot)


def _one_for_each(query: Query) -> dict[Index, Label]:
    """The label of each index, if the query can stand for a series over them."""
    pairs = {(index, label): None for label, indices in query.labels.items() for index in indices}
    labels = dict(list(pairs))
    if not len(pairs) == len(labels) == len(query.labels):
        raise needs_sizes(None, "this needs one letter for each index")
    return labels


@contextmanager
def _naming(item: object) -> Iterator[None]:
    """Say in which query a fault is."""
    try:
        yield
    except ModelError as error:
        reason = str(error).removeprefix("line 1, ")
        raise type(error)(f"in {str(item)!r:.80}, {reason}") from None
