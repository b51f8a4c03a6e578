"""Spell the SymPy expressions that are no `Formula`: relations, and formulas in the times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from gaussym.printing.latex_names import latex_binding
from gaussym.printing.notation import Binding, Notation
from gaussym.printing.style import current_style

if TYPE_CHECKING:
    from gaussym.algebra.sympy_bridge import Expr


class _ReadingOrder:
    def _as_ordered_terms(self, total: Expr, order: str | None = None) -> list[Expr]:
        """A positive term first, if there is one: t − s, not −s + t. A lag follows its time."""
        terms: list[Expr] = total.as_ordered_terms(order=order)
        if [str(x) for x in terms[:2] if x.is_Symbol] in (["k", "t"], ["h", "t"]):
            terms[:2] = terms[1::-1]
        first = next((k for k, x in enumerate(terms) if not x.could_extract_minus_sign()), 0)
        return [terms.pop(first), *terms]


# The numbers of far times have more digits than `str` will write, but `Decimal` has no such limit.
class _Latex(_ReadingOrder, LatexPrinter):  # type: ignore[misc]
    def _needs_mul_brackets(self, x: Expr, first: bool = False, last: bool = False) -> bool:
        """SymPy brackets whatever has a remainder anywhere inside it."""
        return isinstance(x, sympy.Mod) or super()._needs_mul_brackets(_masked(x), first, last)

    def _needs_add_brackets(self, x: Expr) -> bool:
        return isinstance(x, sympy.Mod) or super()._needs_add_brackets(_masked(x))

    def parenthesize_super(self, base: str) -> str:
        return under_superscript(base)

    def _print_Rational(self, x: Expr) -> str:
        size = str(Decimal(abs(x.p)))
        return ("- " if x.p < 0 else "") + (
            size if x.q == 1 else rf"\frac{{{size}}}{{{Decimal(x.q)}}}"
        )


class _Plain(_ReadingOrder, StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, x: Expr) -> str:
        return f"{Decimal(x.p)}" + (f"/{Decimal(x.q)}" if x.q != 1 else "")

    _print_Integer = _print_Rational


class _Text(_Plain):
    def _print_Symbol(self, symbol: Expr) -> str:
        return Notation().name(symbol.name)

    def _print_Relational(self, relation: Expr) -> str:
        sign = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}.get(relation.rel_op, relation.rel_op)
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    def parenthesize(self, item: Expr, level: int, strict: bool = False) -> str:
        """A remainder is written as a call, which needs no more brackets."""
        is_call = isinstance(item, sympy.Mod)
        return str(self._print(item) if is_call else super().parenthesize(item, level, strict))

    def _print_Abs(self, value: Expr) -> str:
        return f"|{self._print(value.args[0])}|"

    def _print_KroneckerDelta(self, delta: Expr) -> str:
        return "[{} = {}]".format(*map(self._print, sorted(delta.args, key=lambda x: x.is_number)))

    def _print_Piecewise(self, pieces: Expr) -> str:
        *special, (otherwise, _) = pieces.args
        listed = "".join(f"{self._print(x)} if {self._print(when)}; " for x, when in special)
        return f"{{{listed}else {self._print(otherwise)}}}"


def _masked(x: Expr) -> Expr:
    """x with a symbol for each remainder."""
    masked: Expr = x.xreplace({remainder: sympy.Dummy() for remainder in x.atoms(sympy.Mod)})
    return masked


def expression_text(expression: Expr) -> str:
    """Text with ^ for powers, and [s = t] for what is 1 if s = t and else 0.

    >>> s, t = sympy.symbols("s t")
    >>> expression_text(2**t * sympy.KroneckerDelta(s, t)), expression_text(sympy.Ne(s**2, 1))
    ('2^t*[s = t]', 's^2 ≠ 1')
    """
    return str(_Text().doprint(expression)).replace("**", "^")


def expression_source(expression: Expr) -> str:
    """SymPy's own notation, in the order of reading."""
    return str(_Plain().doprint(expression))


def inequalities(
    bounds: Iterable[Expr], spell: Callable[[Expr], str], signs: str = "≤ ≥"
) -> list[str]:
    """Relations x ≥ y, joined where one continues another.

    >>> s, t = sympy.symbols("s t")
    >>> inequalities([s >= 0, t >= s, t >= 1], str)
    ['0 ≤ s ≤ t', 't ≥ 1']
    """
    chains: list[list[Expr]] = []
    for bound in bounds:
        if chains and chains[-1][-1] == bound.lts:
            chains[-1].append(bound.gts)
        else:
            chains.append([bound.lts, bound.gts])
    rising, falling = (f" {sign} " for sign in signs.split())
    return [
        rising.join(map(spell, chain)) if chain[2:] else falling.join(map(spell, chain[::-1]))
        for chain in chains
    ]


def under_superscript(name: str) -> str:
    """The LaTeX of a name, in brackets if a superscript would not apply to all of it."""
    is_loose = name in current_style().symbols.values() and latex_binding(name) < Binding.ATOM
    return rf"\left({name}\right)" if is_loose else name


def expression_latex(expression: Expr, names: Mapping[str, str]) -> str:
    """LaTeX, with each symbol spelled as `names` says."""
    spelled = {symbol: names[symbol.name] for symbol in expression.atoms(sympy.Symbol)}
    return str(_Latex({"symbol_names": spelled}).doprint(expression))
