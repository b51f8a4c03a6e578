"""Groups from a text of equations, in which a line such as `group: mz, n = 400` starts each."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gaussym.algebra import BackendLike, Scalar
from gaussym.arguments import by_name, group_names
from gaussym.errors import ModelError
from gaussym.expressions.grammar import cleaned
from gaussym.expressions.tree import Indexed, Node, Position, located, symbols, walk
from gaussym.groups.members import accepting_names, within
from gaussym.model.model import Model
from gaussym.printing.notation import quoted
from gaussym.syntax.equations import build_model, open_sizes
from gaussym.syntax.statements import (
    GROUP_START,
    Declaration,
    Definition,
    Statement,
    all_expressions,
    parse_statements,
)

_BARE_NAME = r"[^\s,;#=~`](?:[^,;#=~`]*[^\s,;#=~`])?"
_HEADER = re.compile(
    rf"[^:]*:\s*(?:`(?P<quoted>(?:[^`]|``)+)`|(?P<bare>{_BARE_NAME}))\s*"
    r"(?:,\s*n\s*=\s*(?P<size>[^\s#][^#]*))?(?:#.*)?"
)


class _Block(NamedTuple):
    name: str
    size: Scalar | None
    text: str
    """The lines above the first header and those of the block, each on its line of the original."""


def has_groups(text: str) -> bool:
    """Whether a text of equations has a header."""
    return bool(GROUP_START.search(cleaned(text)))


def header(name: str) -> str:
    """The line that starts a group.

    >>> header("mz"), header("1, 2")
    ('group: mz', 'group: `1, 2`')
    """
    return f"group: {name if re.fullmatch(_BARE_NAME, name) else quoted(name)}"


def parse_groups(
    text: str, sizes: Mapping[str, int] | None, backend: BackendLike
) -> tuple[dict[str, Model], dict[str, Scalar | None] | None, dict[str, Node]]:
    """The models, their sample sizes, and the definitions that span groups."""
    if not isinstance(text, str):
        raise ModelError(f"equations must be text, not {type(text).__name__}; read the file first")
    blocks = list(_blocks(cleaned(text), backend))
    names = group_names(block.name for block in blocks)
    parsed = [parse_statements(block.text) for block in blocks]
    definitions = {x.position: x for own in parsed for x in own if isinstance(x, Definition)}
    everywhere = _names(x for own in parsed for x in own if not isinstance(x, Declaration))
    shares = [_share(statements, everywhere, list(definitions.values())) for statements in parsed]
    models: dict[str, Any] = {}
    for name, share, own_sizes in zip(names, shares, _sizes_of_each(blocks, sizes), strict=True):
        with within(name):
            models[name] = build_model(share, own_sizes, backend)
    placed = {x.position for share in shares for x in share if isinstance(x, Definition)}
    spanning = {x.name: x.value for x in definitions.values() if x.position not in placed}
    # A constant of the design may stand in those definitions alone.
    known = _names(x for own in parsed for x in own if _declares(x, "known"))
    if constants := known.intersection(symbols(*spanning.values())):
        models = {k: accepting_names(x, constants).with_known(constants) for k, x in models.items()}
    samples = {block.name: block.size for block in blocks}
    has_samples = any(size is not None for size in samples.values())
    return models, samples if has_samples else None, spanning


def _blocks(text: str, backend: BackendLike) -> Iterator[_Block]:
    starts = list(GROUP_START.finditer(text))
    if not starts:
        raise ModelError(
            "the text has no groups; start each with a line such as group: mz, or read one model "
            "with Model.parse"
        )
    common = text[: starts[0].start()]
    for start, end in zip(starts, [*(x.start() for x in starts[1:]), None], strict=True):
        position = Position.at(text, start.start())
        if not (found := _HEADER.fullmatch(start[0])):
            raise located(
                position, "start a group on a line of its own, as group: mz or group: mz, n = 400"
            )
        try:
            size = Scalar(found["size"], backend) if found["size"] else None
        except ModelError:
            raise located(position, "n is a number or a formula, as in n = 400") from None
        skipped = "\n" * text.count("\n", len(common), start.end())
        name = found["bare"] or found["quoted"].replace("``", "`")
        yield _Block(name, size, common + skipped + text[start.end() : end])


def _sizes_of_each(blocks: list[_Block], sizes: Mapping[str, int] | None) -> list[dict[str, int]]:
    """The sizes that each group needs. One that none needs goes to each, which refuses it."""
    needed = [open_sizes(block.text) if sizes else () for block in blocks]
    of_any = {name for own in needed for name in own}
    given = by_name(sizes or {})
    return [{k: x for k, x in given.items() if k in own or k not in of_any} for own in needed]


def _share(
    own: Sequence[Statement], everywhere: set[str], definitions: list[Definition]
) -> list[Statement]:
    """A group's statements, less what they declare or define of other groups' names.

    It gains the definitions of other blocks that use only its names, unless blocks differ on one.
    """
    stating = [x for x in own if not isinstance(x, Definition)]
    used = _names(x for x in stating if not isinstance(x, Declaration))
    declared = _names(x for x in stating if _declares(x, "known"))
    written = [x for x in own if isinstance(x, Definition)]
    taken, offered = used | {x.name for x in written}, Counter(x.name for x in definitions)
    written += [x for x in definitions if x.name not in taken and offered[x.name] == 1]
    defining = [x for x in written if _names([x]) <= used | declared]
    foreign = everywhere - used - _names(defining)
    kept = (
        replace(x, targets=tuple(target for target in x.targets if target.name not in foreign))
        if isinstance(x, Declaration)
        else x
        for x in stating
    )
    return [*kept, *defining]


def _declares(statement: Statement, word: str) -> bool:
    return isinstance(statement, Declaration) and statement.word == word


def _names(statements: Iterable[Statement]) -> set[str]:
    nodes = all_expressions(statements)
    return {*symbols(*nodes), *(x.name for x in walk(*nodes) if isinstance(x, Indexed))}
