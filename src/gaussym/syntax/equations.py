"""Build the model that some equations describe."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeAlias

from gaussym.algebra import BackendLike, Scalar, Value, get_backend
from gaussym.errors import ModelError, unknown
from gaussym.expressions.families import flat_name
from gaussym.expressions.indices import Scope, scopes
from gaussym.expressions.tree import Node, Position, Symbol, located, symbols, walk
from gaussym.model.declarations import Declarations
from gaussym.model.infinite import INF, is_infinite
from gaussym.model.model import Model
from gaussym.model.system import System
from gaussym.model.total_variances import read_total, with_totals
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps
from gaussym.syntax.expansion import Expansion
from gaussym.syntax.linear import in_the_limit, total
from gaussym.syntax.names import Member, Namespace
from gaussym.syntax.sizes import needed_sizes, read_sizes
from gaussym.syntax.statements import (
    Covariance,
    Declaration,
    Definition,
    Reference,
    Statement,
    Variance,
    all_expressions,
    all_ranges,
    parse_statements,
)

Cells: TypeAlias = dict[tuple[int, int], Value]


def parse_model(
    text: str, sizes: Mapping[str, int] | None = None, backend: BackendLike = None
) -> Model:
    """The model of a text of equations."""
    return build_model(parse_statements(text), sizes, backend)


def open_sizes(text: str) -> tuple[str, ...]:
    """The sizes that a text needs before it is a model.

    >>> open_sizes("y[i, j] = N(0, v) for i in 1..m, j in 1..n")
    ('m', 'n')
    """
    statements = parse_statements(text)
    return needed_sizes(statements, Namespace(statements))


@derivation
def build_model(
    statements: Sequence[Statement],
    sizes: Mapping[str, int] | None = None,
    backend: BackendLike = None,
) -> Model:
    """x = B x + c + e with Var(e) = Ω, from statements and the sizes that they leave open."""
    builder = _Builder(statements, sizes, backend)
    slopes, intercepts, errors = builder.equations()
    totals, places = builder.totals()
    errors |= builder.covariances(errors, totals)
    # Until the total variances have filled its diagonal, Ω need not be a covariance.
    system = System.from_cells(
        builder.names.variables, slopes, errors, intercepts, builder.backend, stored=bool(totals)
    )
    latent, definitions = builder.latent(), builder.definitions()
    system = replace(system, declarations=Declarations(families=builder.names.indexed()))
    declarations = system.declarations.adding(
        builder.declared("known"), builder.declared("positive")
    )
    model = Model(system.declaring(declarations), latent, definitions)
    if not totals:
        return model
    system, definitions = with_totals(model.system, totals, model.defined_scalars, places)
    return Model(system, latent, definitions, labels=model.labels)


class _Builder:
    """Writes out the ranges. All variables are defined first, so any line may use any of them."""

    def __init__(
        self, statements: Sequence[Statement], sizes: Mapping[str, int] | None, backend: BackendLike
    ) -> None:
        self.statements, self.backend = statements, get_backend(backend)
        self.names = names = Namespace(statements)
        if not names.families:
            raise ModelError("the text has no equations; write one such as y = b*x + N(0, v)")
        self.sizes = read_sizes(sizes, statements, names)
        self.expansion = Expansion(statements, self.sizes, names)

    def scalar(self, node: Value) -> Scalar:
        return Scalar(node, self.backend)

    def equations(self) -> tuple[Cells, Cells, Cells]:
        """The entries of B and c, and the diagonal of Ω."""
        names, slopes, intercepts, variances = self.names, Cells(), Cells(), Cells()
        rows = self.expansion.right_sides()
        positions = steps(range(len(names.variables)), "equations")
        for i, (form, scope) in zip(positions, rows, strict=True):
            parents: dict[int, list[Node]] = {}
            for parent, slope in form.terms:
                j = names.row(parent, scope)
                parents.setdefault(j, []).append(names.resolved(slope, scope))
            slopes.update({(i, j): total(parts) or parts[0] for j, parts in parents.items()})
            if form.intercept:
                intercepts[i, 0] = names.resolved(form.intercept, scope)
            if form.variance:
                variances[i, i] = in_the_limit(names.resolved(form.variance, scope), self.backend)
        return slopes, intercepts, variances

    def totals(self) -> tuple[dict[str, Scalar], dict[str, Position]]:
        """The total variances that are stated, and where each is."""
        names, totals, places = self.names, dict[str, Scalar](), dict[str, Position]()
        scalar = cache(self.scalar)
        for statement in (x for x in self.statements if isinstance(x, Variance)):
            for value, scope in self.expansion.values(statement, "a variance"):
                read_total(INF if value == Symbol(INF) else value, statement.value.position)
                for name in (names.variables[i] for i in names.rows(statement.target, scope)):
                    first = places.setdefault(name, statement.position)
                    if totals.setdefault(name, scalar(value)) != scalar(value):
                        raise located(
                            statement.position,
                            f"var({name}) has another value on line {first.line}; give it one",
                        )
        return totals, places

    def covariances(self, variances: Cells, totals: Container[str]) -> Cells:
        """The entries of Ω off its diagonal. A variable with a total variance has an error."""
        names, cells = self.names, Cells()
        lines: dict[frozenset[int], int] = {}
        for statement in self.statements:
            if not isinstance(statement, Covariance):
                continue
            for value, scope in self.expansion.values(statement, "a covariance"):
                i, j = names.row(statement.first, scope), names.row(statement.second, scope)
                x, y = names.variables[i], names.variables[j]
                line = lines.setdefault(frozenset((i, j)), statement.position.line)
                if i == j:
                    raise located(
                        statement.position,
                        f"cov({x}, {x}) is a variance, which goes in the equation as N(0, v), or "
                        f"in var({x}) = v as a total; for distinct pairs, use ranges such as "
                        "i in 1..n, j in i+1..n",
                    )
                for k, reference in (i, statement.first), (j, statement.second):
                    if is_infinite(variances.get((k, k))) and self.scalar(value):
                        raise located(
                            reference.position,
                            f"{names.variables[k]} has a flat prior, beside which a covariance "
                            "has no effect; leave this line out, or make the variance finite",
                        )
                    has_error = (k, k) in variances or names.variables[k] in totals
                    if not has_error and self.scalar(value):
                        raise located(
                            reference.position,
                            f"cov is between error terms, and {names.variables[k]} has none; "
                            "add + N(0, v) to its equation",
                        )
                earlier = cells.setdefault((i, j), value)
                if earlier != value and self.scalar(earlier) != self.scalar(value):
                    raise located(
                        statement.position,
                        f"cov({x}, {y}) has another value on line {line}; give each pair one value",
                    )
                cells[j, i] = earlier
        return cells

    def latent(self) -> list[str]:
        names, targets = self.names, self._targets("latent").values()
        return [names.variables[row] for target in targets for row in names.rows(*target)]

    def declared(self, word: str) -> frozenset[str]:
        """The parameters that are `known`, or `positive`. All others have been read by now."""
        if not (targets := self._targets(word)):
            return frozenset()
        families, result = self.names.parameter_families(), set[str]()
        # A name that stands only in an empty range, or is a size, is still no misspelling.
        rest = (x for x in self.statements if not isinstance(x, Declaration))
        written = {str(x.name) for x in walk(*all_expressions(rest)) if isinstance(x, Reference)}
        for member, (target, _) in targets.items():
            if self.names.is_variable(target):
                remedy = "declare parameters only" + (
                    f", and condition on {member} with given or --given" if word == "known" else ""
                )
                raise located(target.position, f"{member} is a variable; {remedy}")
            name, family = self.names.claim(member, target.position), families.get(member.name, [])
            is_outside = bool(family and member.indices) and name not in self.names.parameters
            if member.name not in written or (is_outside and not symbols(target)):
                raise located(target.position, unknown("parameter", str(member), list(families)))
            result.update([name] if member.indices else family)
        return frozenset(result & self.names.parameters)

    def _targets(self, word: str) -> dict[Member, tuple[Reference, Scope]]:
        return {
            Member.of(target, scope): (target, scope)
            for statement in self.statements
            if isinstance(statement, Declaration) and statement.word == word
            for scope in scopes(statement.ranges, self.sizes)
            for target in statement.targets
        }

    def definitions(self) -> dict[str, Scalar]:
        names, result = self.names, {}
        definitions = [x for x in self.statements if isinstance(x, Definition)]
        if not definitions:
            return {}
        # A parameter that stands only in an empty range is still no misspelling.
        rest = (x for x in self.statements if not isinstance(x, Definition))
        written = symbols(*all_expressions(rest))
        indices = {span.index for statement in self.statements for span in all_ranges(statement)}
        known = names.parameters | (written.keys() - names.families - indices)
        # A constant of the design may stand in definitions alone.
        known |= {flat_name(*member) for member in self._targets("known")}
        for definition in definitions:
            names.claim(Member(definition.name, ()), definition.position)
            ((value, _),) = self.expansion.values(definition, "a := definition")
            for name, use in symbols(value).items():
                if name not in known:
                    raise located(use.position, unknown("parameter", name, sorted(known)))
            result[definition.name] = self.scalar(value)
        return result
