"""A multilevel model as text, as LaTeX and as plain data."""

from collections.abc import Callable, Sequence

from gaussym.multilevel.notation import BookLatex, GrammarText, ranges_text
from gaussym.multilevel.reading.passes import Passes
from gaussym.multilevel.source import Source
from gaussym.multilevel.view import View
from gaussym.printing.json import Document, header
from gaussym.printing.notation import Notation
from gaussym.printing.tables import stacked
from gaussym.syntax.statements import (
    Covariance,
    Declaration,
    Definition,
    Equation,
    Statement,
    expressions,
    ranges_of,
)

MOST_LINES = 24


def text(source: Source, view: View | None, full: bool) -> str:
    """The statements as they can be read again, with what is kept and given as comments."""
    lines = _lines(source)
    if len(lines) > MOST_LINES and not full:
        lines[MOST_LINES:] = [f"# and {len(lines) - MOST_LINES} more; see text(full=True)"]
    sides = _sides(view, GrammarText()).items()
    return "\n".join([*lines, *(f"# {word} {', '.join(names)}" for word, names in sides)])


def latex(source: Source, view: View | None) -> str:
    statements = _statements(source)
    book = BookLatex(node for x in statements for node in expressions(x))
    rows = []
    for x in statements:
        spans = (
            rf"{book.name(r.index)} = {book.tree(r.first)}, \dots, {book.tree(r.last)}"
            for r in ranges_of(x)
        )
        line = _statement(x, book, lambda word: rf"\operatorname{{{word}}}")
        rows.append(r",\quad ".join([line, *spans]))
    rows += [rf"\text{{{word} }} {', '.join(names)}" for word, names in _sides(view, book).items()]
    return stacked(rows)


def document(source: Source, view: View | None) -> Document:
    """`Multilevel.parse` reads the equations, joined by line breaks."""
    sizes = list(source.open_sizes)
    return (
        header("multilevel")
        | {"equations": _lines(source), "sizes": sizes}
        | _sides(view, GrammarText())
    )


def _statements(source: Source) -> Sequence[Statement]:
    """The statements as written or, if values have been put in, with fixed ranges written out."""
    is_changed = source.sizes or source.substitutions
    return Passes(source).statements() if is_changed else source.statements


def _lines(source: Source) -> list[str]:
    statements = _statements(source)
    lefts = [_statement(x, GrammarText(), str) for x in statements]
    width = max(
        (len(left) for left, x in zip(lefts, statements, strict=True) if ranges_of(x)), default=0
    )
    lines = [
        f"{left:{min(width, 50)}}  for {ranges_text(ranges_of(x))}" if ranges_of(x) else left
        for left, x in zip(lefts, statements, strict=True)
    ]
    declared = ("known", source.known), ("positive", source.positive)
    return lines + [f"{word} {', '.join(names)}" for word, names in declared if names]


def _statement(x: Statement, book: Notation, word: Callable[[str], str]) -> str:
    match x:
        case Equation():
            return f"{book.tree(x.target)} = {book.tree(x.right)}"
        case Covariance():
            return (
                f"{word('cov')}({book.tree(x.first)}, {book.tree(x.second)}) = {book.tree(x.value)}"
            )
        case Declaration():
            return f"{word(x.word)} {', '.join(map(book.tree, x.targets))}"
        case Definition():
            return f"{book.name(x.name)} := {book.tree(x.value)}"
    return f"{word('var')}({book.tree(x.target)}) = {book.tree(x.value)}"


def _sides(view: View | None, book: Notation) -> dict[str, list[str]]:
    if view is None:
        return {}
    sides = {"keeping": view.trees(view.kept), "given": view.given_trees()}
    return {word: list(map(book.tree, trees)) for word, trees in sides.items() if trees}
