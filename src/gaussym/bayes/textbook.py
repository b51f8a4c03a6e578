"""Write expressions in matrix symbols as a textbook does, where SymPy has an order of its own."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import sympy
from sympy.matrices.expressions import MatAdd, MatMul, MatPow, Transpose
from sympy.printing.latex import LatexPrinter
from sympy.printing.pretty.pretty_symbology import greek_unicode, sub

from gaussym.algebra.sympy_bridge import Expr
from gaussym.printing.expressions import under_superscript
from gaussym.printing.latex_names import distinct_names

if TYPE_CHECKING:
    from gaussym.bayes.matrix_symbols import MatrixExpression

_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0305"}


def write(definitions: Mapping[str, MatrixExpression], latex: bool) -> list[tuple[str, str]]:
    """Both sides of each definition. A right side uses the names of the definitions before it."""
    inputs = list(dict.fromkeys(x for matrix in definitions.values() for x in matrix.inputs))
    writer, sides = _Text(inputs), []
    if latex:
        symbols = (x for matrix in definitions.values() for x in _symbols(matrix.expression))
        spelled = distinct_names([x.name for x in (*inputs, *symbols)])
        writer = _Latex(inputs, {**distinct_names(definitions), **spelled})
    taken = {writer.name(symbol.name) for symbol in inputs}
    for name, matrix in definitions.items():
        label = writer.name(name)
        while label in taken:
            label = writer.primed(label)
        sides.append((label, writer(matrix.expression)))
        if isinstance(matrix.expression, MatAdd | MatMul | MatPow):
            writer.known[matrix.expression] = label
    return sides


def _symbols(expression: Expr) -> set[Expr]:
    return set(expression.atoms(sympy.Symbol, sympy.MatrixSymbol))


class _Text:
    """Writes a sum with its subtracted terms last, and the others in the order of the inputs."""

    minus, inverse, transpose = "−", "⁻¹", "ᵀ"

    def __init__(self, inputs: Sequence[Expr]) -> None:
        self.rank = {symbol: i for i, symbol in enumerate(inputs)}
        self.known: dict[Expr, str] = {}

    def __call__(self, x: Expr) -> str:
        if x in self.known:
            return self.known[x]
        if isinstance(x, sympy.MatrixSymbol):
            return self.name(x.name)
        if isinstance(x, Transpose):
            return self.marked(x.arg, self.transpose)
        if isinstance(x, MatPow) and x.exp == -1:
            return self.marked(x.base, self.inverse)
        if isinstance(x, MatAdd):
            return self.sum(sorted(x.args, key=self.place))
        return self.product(x) if isinstance(x, MatMul) else self.other(x)

    def name(self, name: str) -> str:
        """Lambda_0 as Λ₀, and ybar as y̅. SymPy's own spelling depends on the terminal."""
        if not (match := re.fullmatch(r"([^\W\d_]+?)(hat|tilde|bar)?(?:_(.+)|(\d*))", name)):
            return name
        stem, accent, index = match[1], match[2], match[3] or match[4]
        lowered = "".join(map(sub.get, index)) if set(index) <= sub.keys() else f"_{index}"
        return f"{greek_unicode.get(stem, stem)}{_ACCENTS.get(accent, '')}{lowered}"

    def other(self, x: Expr) -> str:
        return str(x.tolist() if hasattr(x, "tolist") else x).replace("**", "^")

    def primed(self, label: str) -> str:
        return label + "′"

    def group(self, text: str) -> str:
        return f"({text})"

    def place(self, term: Expr) -> tuple[bool, int]:
        ranks = (self.rank.get(symbol, -1) for symbol in term.atoms(sympy.MatrixSymbol))
        subtracted = isinstance(term, MatMul) and term.args[0].could_extract_minus_sign()
        return subtracted, max(ranks, default=len(self.rank))

    def sum(self, terms: list[Expr]) -> str:
        first, *others = self.abbreviated(terms, MatAdd, self)
        signed = (f" {self.minus} {t[1:]}" if t[0] == self.minus else f" + {t}" for t in others)
        return first + "".join(signed)

    def product(self, x: Expr) -> str:
        weight, factors = x.as_coeff_matrices()
        sign, weight = (self.minus, -weight) if weight.could_extract_minus_sign() else ("", weight)
        texts = self.abbreviated(list(factors), MatMul, self.factor)
        if weight != 1:
            texts.insert(0, self.weight(weight))
        return sign + " ".join(texts)

    def weight(self, x: Expr) -> str:
        spelled = x.xreplace({s: sympy.Symbol(self.name(s.name)) for s in x.free_symbols})
        above, below = (self.operand(side) for side in sympy.fraction(spelled))
        return above if below == "1" else f"({above}/{below})"

    def operand(self, x: Expr) -> str:
        return self.group(self.other(x)) if x.is_Add or x.is_Mul else self.other(x)

    def factor(self, x: Expr) -> str:
        return self.group(self(x)) if isinstance(x, MatAdd) and x not in self.known else self(x)

    def marked(self, x: Expr, mark: str) -> str:
        plain = x in self.known or not isinstance(x, MatAdd | MatMul | MatPow | Transpose)
        return (self(x) if plain else self.group(self(x))) + mark

    def abbreviated(
        self, parts: list[Any], kind: type[Expr], each: Callable[[Expr], str]
    ) -> list[str]:
        """The terms or factors, with each run that makes up an earlier definition named."""
        for whole, label in reversed(self.known.items()):
            if isinstance(whole, kind):
                run = sorted(whole.args, key=self.place) if kind is MatAdd else list(whole.args)
                for i in range(len(parts)):
                    if parts[i : i + len(run)] == run:
                        parts[i : i + len(run)] = [label]
        return [part if isinstance(part, str) else each(part) for part in parts]


class _Printer(LatexPrinter):  # type: ignore[misc]
    def _print_Identity(self, identity: Expr) -> str:
        return "I"  # SymPy's own, in blackboard bold, needs amssymb


class _Latex(_Text):
    minus, inverse, transpose = "-", "^{-1}", r"^{\top}"

    def __init__(self, inputs: Sequence[Expr], names: Mapping[str, str]) -> None:
        super().__init__(inputs)
        self.names = names

    def other(self, x: Expr) -> str:
        spelled = {symbol: self.names[symbol.name] for symbol in _symbols(x)}
        return str(_Printer({"symbol_names": spelled}).doprint(x))

    def name(self, name: str) -> str:
        return self.names[name]

    def marked(self, x: Expr, mark: str) -> str:
        return under_superscript(super().marked(x, "")) + mark

    def primed(self, label: str) -> str:
        return f"{{{under_superscript(label)}'}}"

    def group(self, text: str) -> str:
        return rf"\left({text}\right)"

    def weight(self, x: Expr) -> str:
        return self.group(self.other(x)) if x.is_Add else self.other(x)
