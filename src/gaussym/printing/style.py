"""How formulas are printed: in which form, and with which LaTeX for some names.

A result passes its caller's choice to all the results inside it by printing them within `styled`.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from gaussym.arguments import name_of
from gaussym.errors import ModelError, unknown

Form: TypeAlias = Literal["short", "expanded"]
Symbols: TypeAlias = Mapping[Any, str] | Literal["squares"]

FORMS: tuple[Form, ...] = get_args(Form)

SQUARES = {"v2": "v^2", "w2": "w^2"}
"""What `symbols="squares"` stands for: the builders' variances as v² and w²."""


class Style(NamedTuple):
    form: Form
    symbols: Mapping[str, str]


_style: ContextVar[Style | None] = ContextVar("style", default=None)


def current_style() -> Style:
    """The short form and no symbols, unless an enclosing `styled` says otherwise."""
    return _style.get() or Style("short", {})


@contextmanager
def styled(form: Form | None = None, symbols: Symbols | None = None) -> Iterator[None]:
    """Print everything in this block in that form, and with these symbols too.

    >>> import gaussym as gs
    >>> with styled(symbols={"v": "s^2"}):
    ...     print(gs.Scalar("v^2").latex())
    s^{4}
    """
    outer = current_style()
    form = outer.form if form is None else _read_form(form)
    added = {} if symbols is None else _read_symbols(symbols)
    token = _style.set(Style(form, {**outer.symbols, **added}))
    try:
        yield
    finally:
        _style.reset(token)


def _read_form(form: Form) -> Form:
    if form in FORMS:
        return form
    if str(form) == "steps":
        raise ModelError(
            "steps come from the model and not from a result; print g.steps.mean(), "
            "g.steps.covariance() or one of their siblings"
        )
    raise ModelError(unknown("form", form, FORMS))


def _read_symbols(symbols: Symbols) -> dict[str, str]:
    if isinstance(symbols, str) and symbols == "squares":
        return SQUARES
    if not isinstance(symbols, Mapping):
        raise ModelError(
            "give the symbols as a dictionary such as {'v2': 'v^2'}, or as 'squares', "
            f"not as {symbols!r:.60}"
        )
    return {name_of(key): _read_latex(name_of(key), latex) for key, latex in symbols.items()}


def _read_latex(name: str, latex: object) -> str:
    """A symbol's LaTeX, unless it would break the formula around it."""
    if not isinstance(latex, str) or not latex.strip():
        raise ModelError(f"the symbol for {name!r} must be LaTeX such as 'v^2', not {latex!r:.60}")
    if not latex.isprintable():
        raise ModelError(
            f"the symbol for {name!r} holds a control character; in Python, write LaTeX as a raw "
            r"string, as in r'\beta'"
        )
    bare = re.sub(r"\\.", "", latex)
    if sign := re.search(r"[$%&#\\]", bare):
        raise ModelError(f"the symbol for {name!r} has a stray {sign[0]}; leave it out")
    depth = 0
    for character in bare:
        depth += (character == "{") - (character == "}")
        if depth < 0:
            break
    if depth:
        raise ModelError(f"the braces in the symbol for {name!r} do not match; pair each {{ and }}")
    return latex.strip()
