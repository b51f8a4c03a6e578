"""Each question of a multilevel model: derived, bounded, checked, and written."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import product

from gaussym.algebra import Matrix, Scalar, substituted, to_tree
from gaussym.algebra.sympy_bridge import Expr
from gaussym.errors import ModelError
from gaussym.expressions.indices import Scope
from gaussym.expressions.tree import CallNode, Indexed, Node, Number, Symbol, symbols
from gaussym.multilevel.check import Unrolled
from gaussym.multilevel.finishing import in_order_of, with_letters, with_plain_signs
from gaussym.multilevel.formula import SizedFormula
from gaussym.multilevel.information import Information
from gaussym.multilevel.layout import Index, Label, number_of, unused_letter
from gaussym.multilevel.likelihood import Likelihood
from gaussym.multilevel.notation import KRONECKER
from gaussym.multilevel.table import InformationTable
from gaussym.multilevel.variance_by_units import COLUMN, ROW
from gaussym.multilevel.view import Query, View
from gaussym.multilevel.writing import Writer, added, times
from gaussym.printing.expressions import expression_text
from gaussym.printing.style import FORMS
from gaussym.resources.budget import derivation

Uses = Mapping[Label, Sequence[Index]]

_MANY_UNITS = 5
"""So many units identify whatever a usual design can identify."""


class SizedMoments:
    """The answers as `SizedFormula`s, which print as in the books and know their sizes."""

    def __init__(self, view: View) -> None:
        self._view, self._atoms = view, view.design.atoms
        self._unrolled: dict[object, Unrolled] = {}

    @derivation
    def mean(self, x: object) -> SizedFormula:
        """E(x), given what is given.

        >>> import gaussym as gs
        >>> gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n").moments.mean("sum(y)")
        E(sum(y)) = mu*n
            for n ≥ 1
        """
        query, writer = self._view.query(x), Writer(self._atoms)
        leaf = writer.part(*self._view.conditional.mean(query.form))
        tree, unrolled, domain = self._prepared(writer, leaf, query.labels)
        scopes = list(unrolled.scopes(query.labels))
        for scope, expected in zip(scopes, unrolled.means(query.form, scopes), strict=True):
            unrolled.require(tree, scope, expected, 1e-6)
        return self._formula("E", [query.tree], writer, leaf, domain)

    @derivation
    def covariance(self, x: object, y: object) -> SizedFormula:
        """Cov(x, y), given what is given.

        >>> import gaussym as gs
        >>> group = gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n")
        >>> group.moments.covariance("y[j]", "mean(y)")
        Cov(y[j], mean(y)) = s/n
            for n ≥ 1
        """
        first, second, writer = self._view.query(x), self._view.query(y), Writer(self._atoms)
        leaf = writer.part(*self._view.conditional.covariance(first.form, second.form))
        labels = _joined(first, second)
        tree, unrolled, domain = self._prepared(writer, leaf, labels)
        scopes = list(unrolled.scopes(labels))
        values = unrolled.covariances(first.form, second.form, scopes)
        for scope, expected in zip(scopes, values, strict=True):
            unrolled.require(tree, scope, expected, 1e-6)
        if first.tree == second.tree:
            return self._formula("Var", [first.tree], writer, leaf, domain)
        whole = self._whole(first, second, writer, leaf)
        return self._formula("Cov", [first.tree, second.tree], writer, leaf, domain, whole)

    def variance(self, x: object) -> SizedFormula:
        """Var(x), given what is given.

        >>> import gaussym as gs
        >>> gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n").moments.var("mean(y)")
        Var(mean(y)) = s/n
            for n ≥ 1
        """
        return self.covariance(x, x)

    # The long names are those of `Process.moments`, and the short ones those of the model.
    var, cov = variance, covariance

    @derivation
    def precision(self, x: object, y: object) -> SizedFormula:
        """K[x, y], for the K of all the kept variables.

        >>> import gaussym as gs
        >>> gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n").moments.precision("y[1]", "y[2]")
        K(y[1], y[2]) = 0
            for n ≥ 2
        """
        first, second = self._view.member(x), self._view.member(y)
        writer, labels = Writer(self._atoms), _joined(first, second)
        leaf = writer.part(*self._view.joint.precision_entry(first.form, second.form))
        tree, unrolled, domain = self._prepared(writer, leaf, labels)
        for scope in unrolled.scopes(labels):
            unrolled.require(tree, scope, unrolled.precision(first.form, second.form, scope), 1e-6)
        whole = self._whole(first, second, writer, leaf)
        return self._formula("K", [first.tree, second.tree], writer, leaf, domain, whole)

    @derivation
    def determinant(self) -> SizedFormula:
        """det V of all the kept variables.

        >>> import gaussym as gs
        >>> gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n").moments.determinant()
        det V(y) = s^n
            for n ≥ 1
        """
        view, writer = self._view, Writer(self._atoms)
        result = Likelihood(view.conditional, view.kept, writer).determinant()
        tree, unrolled, domain = self._prepared(writer, result, {})
        unrolled.require(tree, unrolled.sample.sizes, unrolled.determinant())
        return self._formula("det V", view.trees(view.kept), writer, result, domain)

    @derivation
    def log_density(self) -> SizedFormula:
        """log p of all the kept variables, in sums of squares and products.

        >>> import gaussym as gs
        >>> gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n").moments.log_density()
        log p(y) = -(n*log(2*π) + n*log(s) + n*(ȳ - mu)^2/s + Σⱼ((y[j] - ȳ)^2)/s)/2
            for n ≥ 1
        """
        view, writer = self._view, Writer(self._atoms)
        result = Likelihood(view.conditional, view.kept, writer).log_density()
        tree, unrolled, domain = self._prepared(writer, result, {})
        unrolled.require(tree, unrolled.sample.sizes, unrolled.log_density(), 1)
        return self._formula("log p", view.trees(view.kept), writer, result, domain)

    @derivation
    def fisher_information(self) -> InformationTable:
        """The information in all the observed variables, with a term for each stratum.

        >>> import gaussym as gs
        >>> gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n").moments.fisher_information()
        I(mu, mu) = n/s
        I(s, s) = n/(2*s^2)
        all other entries are 0
        for n ≥ 1
        """
        information, writer, view = Information(self._view), Writer(self._atoms), self._view
        domain, letters = self._checked(information), dict[Label, str]()
        if varying := self._atoms.varying:
            row = unused_letter(varying.letter, view.names)
            letters = {ROW: row, COLUMN: unused_letter("p", [*view.names, row])}

        def formula(p: str, q: str) -> SizedFormula:
            is_upper = (p, q) in information.parts
            at = (
                letters if is_upper else dict(zip(letters, reversed(letters.values()), strict=True))
            )
            terms = information.parts[(p, q) if is_upper else (q, p)]
            leaf = writer.part(*(self._atoms.relabelled(x, at) for x in terms))
            arguments = [
                to_tree(x.named(letters[label]))
                if (x := information.parameters[name])
                else self._atoms.single.get(name, Symbol(name))
                for name, label in ((p, ROW), (q, COLUMN))
            ]
            bounds = view.bounds(
                (x, varying) for x in symbols(*arguments) if varying and x in letters.values()
            )
            return self._formula("I", arguments, writer, leaf, [*domain, *bounds])

        names = tuple(information.parameters)
        formulas = {(p, q): formula(p, q) for p, q in product(names, repeat=2)}
        every = dict.fromkeys([*domain, *(x for each in formulas.values() for x in each.domain)])
        return InformationTable(names, formulas, tuple(every))

    @derivation
    def information_matrix(self) -> Matrix:
        """The same as a `Matrix`, for a balanced design of which nothing is given.

        >>> import gaussym as gs
        >>> gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n").moments.information_matrix()[0, 0]
        n/s
        """
        if self._atoms.varying or self._view.given:
            raise ModelError("these entries hold sums over units; ask for fisher_information()")
        self._checked(information := Information(self._view))
        return substituted(information.matrix(), self._view.parsed.held)

    @derivation
    def delta_variance(self, expression: object) -> SizedFormula:
        """∇gᵀ I⁻¹ ∇g: the large-sample variance of an estimate of an expression g.

        >>> import gaussym as gs
        >>> gs.Multilevel.parse("y[j] = N(mu, s) for j in 1..n").moments.delta_variance("s")
        avar(s) = 2*s^2/n
            for n ≥ 1
        """
        information, writer = Information(self._view), Writer(self._atoms)
        query = self._view.estimand(expression, information.parameters)
        numbers = partial(self._with_many_units, query.labels)
        leaf = information.variance(query.form.constant, str(expression), writer, numbers)
        tree, unrolled, domain = self._prepared(writer, leaf, query.labels)
        for scope in unrolled.scopes(query.labels):
            expected = unrolled.delta_variance(query.form.constant, scope)
            unrolled.require(tree, scope, expected, 1e-6)
        return self._formula("avar", [query.tree], writer, leaf, domain)

    def _checked(self, information: Information) -> list[Expr]:
        """The sizes for which an information holds, once it has passed its check."""
        writer, varying = Writer(self._atoms), self._atoms.varying
        labels = {label: [varying] for label in (ROW, COLUMN) if varying}
        divisors = {x.denominator for terms in information.parts.values() for x in terms}
        poles = [writer.tree(writer.part(1 / x), short=False) for x in divisors]
        unrolled, domain = self._bounded(poles, labels)
        gaussian, values = unrolled.observed()
        expected = gaussian.fisher_information(values)
        scale = max((abs(x.to_float()) for x in expected.entries().values()), default=0)
        for scope, (names, terms) in product(unrolled.scopes(labels), information.parts.items()):
            cell = [
                x.member({x.indices[0]: scope[at]}) if (x := information.parameters[name]) else name
                for name, at in zip(names, (ROW, COLUMN), strict=True)
            ]
            value = Number(sum((unrolled.number(x, scope) for x in terms), Fraction(0)))
            unrolled.require(value, scope, expected.scalar(*cell).to_float(), scale)
        return domain

    def _with_many_units(self, labels: Uses, x: Scalar) -> Iterator[Fraction]:
        """A formula at a test point where the labels are apart, with `ROW` at each unit in turn."""
        sizes, index = self._view.parsed.sizes, self._atoms.varying
        units = {index: _MANY_UNITS + len(labels)} if index else {}
        unrolled = self._at(sizes.for_check(sizes.least, units))
        *_, scope = unrolled.scopes(labels)
        rows = index.units(scope) if index else [0]
        return (unrolled.number(x, {**scope, ROW: unit}) for unit in rows)

    def _at(self, sizes: Scope) -> Unrolled:
        if (key := tuple(sizes.items())) not in self._unrolled:
            self._unrolled[key] = Unrolled(self._view, self._view.parsed.sample(sizes))
        return self._unrolled[key]

    def _prepared(
        self, writer: Writer, result: Node, labels: Uses
    ) -> tuple[Node, Unrolled, list[Expr]]:
        tree = writer.tree(result)
        return tree, *self._bounded([tree], labels)

    def _bounded(self, trees: list[Node], labels: Uses) -> tuple[Unrolled, list[Expr]]:
        """The unrolled model that some trees are checked against, and the sizes that they need."""
        parsed, writer = self._view.parsed, Writer(self._atoms)
        if self._view.design.derived or parsed.weights_in_sizes:
            # A pole may have cancelled in the result, though the model or the conditioning has it.
            others = [*parsed.weights_in_sizes, *(1 / x for x in self._view.conditional.divisors())]
            trees = trees + [writer.tree(writer.part(x), short=False) for x in others]
        least, corners = parsed.sizes.without_poles(trees)
        numbered = [(used[0], n) for x, used in labels.items() if (n := number_of(x)) is not None]
        bounds = [self._atoms.scalar(index.last) - n for index, n in numbered]
        bounds += [n - self._atoms.scalar(index.first) for index, n in numbered]
        start = {name: x + 1 for name, x in least.items()} if corners else least
        sizes = parsed.sizes.for_check(start, Counter(index for index, _ in numbered))
        return self._at(sizes), self._open(parsed.sizes.domain(least, bounds) + corners)

    def _open(self, domain: list[Expr]) -> list[Expr]:
        """The bounds on the sizes that are still open. The given sizes must keep theirs."""
        held = self._view.parsed.held
        for bound in domain if held else ():
            if not (rest := bound.subs(held)).free_symbols and not rest:
                raise ModelError(f"this exists only for {expression_text(bound)}; raise the size")
        return [x for x in (bound.subs(held) for bound in domain) if x.free_symbols]

    def _formula(
        self,
        moment: str,
        arguments: Sequence[Node],
        writer: Writer,
        result: Node,
        domain: Sequence[Expr],
        whole: dict[str, Node] | None = None,
    ) -> SizedFormula:
        writer = writer.at(self._view.parsed.held)
        trees = {str(x): with_letters(writer.tree(result, x == "short")) for x in FORMS}
        labels, sizes = list(symbols(*arguments)), self._view.parsed.source.open_sizes
        forms = {form: in_order_of(with_plain_signs(x, sizes), labels) for form, x in trees.items()}
        given = self._view.given_trees()
        return SizedFormula(moment, tuple(arguments), given, forms, whole or {}, tuple(domain))

    def _whole(self, first: Query, second: Query, writer: Writer, leaf: Node) -> dict[str, Node]:
        """The matrix of an entry with a letter of its own for each index, in I and J."""
        rows, columns = ({used[0]: x for x, used in q.labels.items()} for q in (first, second))
        letters = {*rows.values(), *columns.values()}
        if not rows or list(rows) != list(columns) or len(letters) < 2 * len(rows):
            return {}
        if any(map(str.isdigit, "".join(letters))) or len(_joined(first, second)) > len(letters):
            return {}
        writer = writer.at(self._view.parsed.held)
        deltas = {i: self._atoms.delta(rows[i], columns[i]).parameters[0] for i in rows}
        terms = {str(x): writer.by_deltas(leaf, x == "short") for x in FORMS}
        # Beside a size or a parameter of the same name, a matrix shows its size.
        is_named_alike = not {"I", "J"}.isdisjoint(symbols(*terms["short"].values()))

        def matrix(present: tuple[str, ...]) -> Node:
            kinds = {index: "I" if name in present else "J" for index, name in deltas.items()}
            if len(kinds) == 1 and not is_named_alike:
                return CallNode(KRONECKER, tuple(map(Symbol, kinds.values())))
            sizes = (writer.tree(writer.part(index.count)) for index in kinds)
            factors = (Indexed(x, (size,)) for x, size in zip(kinds.values(), sizes, strict=True))
            return CallNode(KRONECKER, tuple(factors))

        if any(name not in deltas.values() for present in terms["short"] for name in present):
            return {}
        if not terms["short"] or not letters.isdisjoint(symbols(*terms["short"].values())):
            return {}
        return {
            form: with_plain_signs(
                with_letters(added(times(x, matrix(present)) for present, x in parts.items())),
                self._view.parsed.source.open_sizes,
            )
            for form, parts in terms.items()
        }


def _joined(first: Query, second: Query) -> Uses:
    every = {**first.labels, **second.labels}
    return {x: [*first.labels.get(x, ()), *second.labels.get(x, ())] for x in every}
