"""Read a linear expression that a query takes in place of a variable, such as y - b*x."""

from collections.abc import Collection
from contextlib import suppress
from difflib import get_close_matches

from gaussym.algebra import Scalar, accepted, to_tree
from gaussym.errors import ModelError, unknown
from gaussym.expressions.families import flat_name
from gaussym.expressions.indices import index_value
from gaussym.expressions.sums import is_family_sum, written_out
from gaussym.expressions.tree import Indexed, Node, Symbol, rewritten, symbols, walk
from gaussym.model.combinations import Combination
from gaussym.model.definitions import without_definitions
from gaussym.model.gaussian import Gaussian
from gaussym.model.variables import absent, family_of, member_of
from gaussym.printing.notation import is_plain, printable, quoted
from gaussym.syntax.linear import split, total


def read_expression(gaussian: Gaussian, item: object) -> tuple[str, Combination | None]:
    """The expression's name and its linear form; or no form, if a variable already stands for it.

    >>> import gaussym as gs
    >>> name, (weights, constant) = read_expression(gs.ar1(2), "x[2] - a*(x1 - 1)")
    >>> weights, constant
    ({'x2': 1, 'x1': -a}, a)
    """
    text = item.text(form="expanded", full=True) if isinstance(item, Scalar) else str(item).strip()
    is_earlier = text in gaussian.system.declarations.expressions
    if is_earlier and (text in gaussian.variables or text in gaussian.evidence.names):
        return text, None
    try:
        tree = to_tree(text if isinstance(item, Scalar) else item)
    except ModelError:
        _check_quotes(gaussian, item)
        if isinstance(item, str) and get_close_matches(item, gaussian.variables, cutoff=0.8):
            raise ModelError(unknown("variable", item, gaussian.variables)) from None
        raise
    if earlier := _same_expression(gaussian, tree):
        return earlier, None
    try:
        reader, is_one_name = _Reader(gaussian), isinstance(tree, Symbol | Indexed)
        tree = reader.flat(tree)
        if is_one_name and isinstance(tree, Symbol) and tree.name in gaussian.system.index:
            return str(tree.name), None
        combination = reader.combination(tree)
    except ModelError as error:
        _check_quotes(gaussian, item)
        reason = str(error).removeprefix("line 1, ")
        raise ModelError(f"in {text!r:.80}, {reason}") from None
    # SymPy may print x − y just as another variable is named.
    while text in gaussian.system.index and not is_earlier:
        text = f"({text})"
    return text, combination


def _check_quotes(gaussian: Gaussian, text: object) -> None:
    """Text that cannot be read may hold a name with spaces or signs, but without its quotes."""
    if not isinstance(text, str):
        return
    for name in gaussian.variables:
        if name in text and quoted(name) not in text and not (is_plain(name) or name.isdigit()):
            raise ModelError(
                f"in {text!r:.80}, put the name between backquotes: {printable(quoted(name))}"
            ) from None


def _same_expression(gaussian: Gaussian, tree: Node) -> str | None:
    """A kept expression that differs from this one only in its spaces."""
    for name in sorted(gaussian.system.declarations.expressions.intersection(gaussian.variables)):
        with suppress(ModelError):
            if to_tree(name) == tree:
                return name
    return None


class _Reader:
    """What the names in an expression mean: a variable first, then a parameter or a := name."""

    def __init__(self, gaussian: Gaussian) -> None:
        self.gaussian, self.system = gaussian, gaussian.system
        self.parameters = self.system.parameters.union(
            gaussian.evidence.values.parameters, self.system.declarations.known
        )
        self.definitions = gaussian.defined_scalars

    def flat(self, tree: Node) -> Node:
        """The tree with its sums written out, and with y2 for y[2]."""
        summed = symbols(*filter(is_family_sum, walk(tree)))
        families = {name: self._members(name) for name in summed}
        return self._without_indices(
            written_out(tree, {}, {k: x for k, x in families.items() if x})
        )

    def combination(self, tree: Node) -> Combination:
        for name in symbols(tree):
            self._check_name(name)
        form = split(tree, lambda reference: reference.name in self.system.index)
        if form.variance:
            raise ModelError("N(…) is a new error term; give it an equation in the model")
        slopes: dict[str, list[Node]] = {}
        for variable, slope in form.terms:
            slopes.setdefault(str(variable.name), []).append(slope)
        self._check_new_names([slope for _, slope in form.terms], form.intercept)
        if not slopes:
            raise ModelError("there is no variable; write a sum of variables, such as y - b*x")
        gaussian = self.gaussian
        for name in sorted(slopes.keys() - gaussian.variables - set(gaussian.evidence.names)):
            raise absent(gaussian, name)
        weights = {name: self._value(total(parts)) for name, parts in slopes.items()}
        return Combination(weights, self._value(form.intercept))

    def _members(self, name: str) -> list[Node]:
        if name in self.system.index:
            return [Symbol(name)]
        family = family_of(self.system, name)
        if not family and name not in self.parameters:
            raise ModelError(unknown("variable", name, self.gaussian.variables))
        return [Symbol(member) for member in family.values()]

    def _without_indices(self, node: Node) -> Node:
        if not isinstance(node, Indexed):
            return rewritten(node, self._without_indices)
        indices = [index_value(index, {}) for index in node.indices]
        name = flat_name(node.name, indices)
        if not self._is_known(name) and family_of(self.system, node.name):
            name = member_of(self.system, f"{node.name}[{', '.join(map(str, indices))}]")
        return Symbol(name, node.position)

    def _check_name(self, name: str) -> None:
        if self._is_known(name):
            return
        if family := list(family_of(self.system, name).values()):
            raise ModelError(
                f"{name} is a family, and no one variable; write a member such as {family[0]}, or "
                f"sum({name}) or mean({name})"
            )
        if name in accepted(*self.system.matrices):
            raise ModelError(
                f"{name} is not in the equations, as after subs or do; write its value, or another "
                "name for a free coefficient"
            )

    def _check_new_names(self, slopes: list[Node], intercept: Node | None) -> None:
        """A new name may be a weight, as in w*x + (1 - w)*y, unless it is like a variable's."""
        weights, variables = symbols(*slopes), self.gaussian.variables
        for name in weights | (symbols(intercept) if intercept else {}):
            if self._is_known(name):
                continue
            if name not in weights:
                raise ModelError(unknown("variable", name, variables))
            if meant := _misspelled(name, self.system.names):
                raise ModelError(
                    f"{name} is no parameter, and if it is the variable {meant}, the expression is "
                    "not linear; for a free coefficient, choose a name unlike the variables'"
                )

    def _is_known(self, name: str) -> bool:
        return name in self.system.index or name in self.parameters or name in self.definitions

    def _value(self, node: Node | None) -> Scalar:
        value = Scalar(node or 0, self.gaussian.backend)
        return without_definitions(value, self.definitions, self.parameters)


def _misspelled(name: str, variables: Collection[str]) -> str | None:
    """The variable that a name is like: in another case, with another number, or nearly spelled."""

    def stem(text: str) -> str:
        return text.lower().rstrip("0123456789_")

    stems = {stem(variable): variable for variable in reversed(list(variables))}
    own = stem(name)
    if own in stems:
        return stems[own]
    if len(own) == 2 and own[0] == own[1]:  # too short to be compared, unless a key bounced
        return stems.get(own[0])
    alike = [other for other in stems if abs(len(other) - len(own)) <= 1]
    return next((stems[x] for x in get_close_matches(own, alike, n=1, cutoff=0.7)), None)
