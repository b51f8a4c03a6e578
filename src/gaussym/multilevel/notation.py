"""The notation of the books: ȳ, δᵢⱼ, Σ, and I and J for a whole matrix."""

from collections.abc import Iterable, Sequence
from unicodedata import normalize

from gaussym.expressions.tree import (
    Aggregate,
    CallNode,
    Comparison,
    Indexed,
    Node,
    Number,
    Range,
    Symbol,
    walk,
)
from gaussym.printing.latex import Latex
from gaussym.printing.notation import Binding, Notation, Written

# These operators stand in a tree as calls. I is the identity, and J the matrix of ones.
KRONECKER, EQUALS, SPAN = "⊗", " = ", ".."
_INFIXES = {KRONECKER: r" \otimes ", EQUALS: " = ", SPAN: ":"}

_LOWERED = dict(zip("aehijklmnoprstuvx", "ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True))
_SIGNS = {"sum": "Σ", "product": "Π"}
_LATEX_SIGNS = {"sum": r"\sum", "product": r"\prod"}
_LATEX_OPERATORS = {"<=": r"\leq", ">=": r"\geq", "!=": r"\neq", "==": "="}
_ASCII_OPERATORS = {"≤": "<=", "≥": ">=", "≠": "!="}


class BookText(Notation):
    """Text in which a sum runs over its whole index. It has subscripts if all the letters do."""

    def __init__(self, trees: Iterable[Node] = ()) -> None:
        super().__init__()
        nodes = list(walk(*trees))
        letters = [r.index for x in nodes if is_total(x) for r in getattr(x, "ranges", ())]
        compared = (y for x in nodes if isinstance(x, Comparison) for y in x.operands)
        letters += [str(x.name) if isinstance(x, Symbol) else "" for x in compared]
        self._is_lowered = all(letter in _LOWERED for letter in letters)

    def written(self, node: Node) -> Written:
        match node:
            case Comparison(("==",), operands):
                return Written("δ" + self._subscript([self.tree(x) for x in operands]))
            case Comparison(operators, (first, *others)):
                rest = (f" {a} {self.tree(b)}" for a, b in zip(operators, others, strict=True))
                return Written(self.group(self.tree(first) + "".join(rest)))
            case Aggregate("mean", Indexed(name) as member) if len(name) == 1:
                slots = _slots(self, member, node, "·")
                bar = normalize("NFC", name + "\N{COMBINING MACRON}")
                return Written(f"{bar}[{','.join(slots)}]" if slots else bar)
            case Aggregate("mean", Indexed(name) as member):
                slots = _slots(self, member, node, "·")
                inner = self.indexed(name, slots).text if slots else self.name(name)
                return Written(self.applied("mean", [inner]))
            case Aggregate(function, body, ranges):
                sign = _SIGNS.get(function, function) + self._subscript(
                    [
                        f"{x.index}≥{self.tree(x.first)}" if _shows_start(x) else x.index
                        for x in ranges
                    ]
                )
                return Written(sign + self.group(self.tree(body)), Binding.POWER)
            case CallNode(function, operands) if function in _INFIXES:
                return Written(function.join(map(self.tree, operands)))
            case CallNode("pi"):
                return Written("π")
        return super().written(node)

    def _subscript(self, letters: Sequence[str]) -> str:
        if self._is_lowered and all(letter in _LOWERED for letter in letters):
            return "".join(_LOWERED[letter] for letter in letters)
        return f"[{','.join(letters)}]"


class GrammarText(BookText):
    """Writes sums and comparisons as equations have them."""

    def written(self, node: Node) -> Written:
        if isinstance(node, Aggregate):
            body, ranges = self.tree(node.body), ranges_text(node.ranges)
            return Written(f"{node.function}({body} for {ranges})")
        if isinstance(node, Comparison) and node.operators == ("==",):
            return Written(self.group(" == ".join(map(self.tree, node.operands))))
        return Written("pi()") if node == CallNode("pi", ()) else super().written(node)


def ranges_text(ranges: Sequence[Range]) -> str:
    tree = GrammarText().tree
    return ", ".join(f"{x.index} in {tree(x.first)}..{tree(x.last)}" for x in ranges)


class BookLatex(Latex):
    """LaTeX for some trees."""

    def __init__(self, trees: Iterable[Node]) -> None:
        named = (x for x in walk(*trees) if isinstance(x, Symbol | Indexed))
        super().__init__({x.name for x in named if isinstance(x.name, str)})

    def written(self, node: Node) -> Written:
        match node:
            case Comparison(("==",), operands):
                return Written(rf"\delta_{{{','.join(map(self.tree, operands))}}}")
            case Comparison(operators, (first, *others)):
                signs = (_LATEX_OPERATORS.get(_ASCII_OPERATORS.get(x, x), x) for x in operators)
                rest = (f" {a} {self.tree(b)}" for a, b in zip(signs, others, strict=True))
                return Written(f"[{self.tree(first)}{''.join(rest)}]")
            case Aggregate("mean", Indexed(name) as member):
                slots, bar = _slots(self, member, node, r"\cdot"), rf"\bar{{{self.name(name)}}}"
                return Written(f"{bar}_{{{','.join(slots)}}}" if slots else bar)
            case Aggregate(function, body, ranges) if function in _LATEX_SIGNS:
                signs = (
                    f"{_LATEX_SIGNS[function]}_{{{self.name(x.index)}={self.tree(x.first)}}}"
                    f"^{{{self.tree(x.last)}}} "
                    for x in ranges
                )
                inner = self.bound(self.written(body), Binding.PRODUCT)
                return Written("".join(signs) + inner, Binding.SUM)
            case CallNode(function, operands) if function in _INFIXES:
                return Written(_INFIXES[function].join(map(self.tree, operands)), Binding.PRODUCT)
            case CallNode("N" | "mean" | "sum" as function, arguments):
                inner = ", ".join(map(self.tree, arguments))
                return Written(rf"\operatorname{{{function}}}{self.group(inner)}")
        return super().written(node)


def is_total(node: Node) -> bool:
    return isinstance(node, Aggregate) and node.function in _SIGNS


def _slots(notation: Notation, member: Indexed, mean: Aggregate, dot: str) -> list[str]:
    """The indices of a mean, with a dot for each that is averaged over; none if all are."""
    averaged: dict[Node, str] = {
        Symbol(x.index): notation.tree(CallNode(SPAN, (x.first, x.last)))
        if _shows_start(x)
        else dot
        for x in mean.ranges
    }
    slots = [averaged.get(x) or notation.tree(x) for x in member.indices]
    return slots if set(slots) != {dot} else []


def _shows_start(span: Range) -> bool:
    """Whether a range does not start at 1, as a plain Σ or a dot does."""
    return isinstance(span.first, Number) and span.first.value != 1
