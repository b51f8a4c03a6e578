"""Groups from a text of equations, in which a line such as `group: mz, n = 400` starts each."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gaussym.algebra import BackendLike, Scalar
from gaussym.arguments import group_names
from gaussym.errors import ModelError
from gaussym.expressions.grammar import cleaned
from gaussym.expressions.tree import Indexed, Node, Position, located, symbols, walk
from gaussym.groups.members import within
from gaussym.model.model import Model
from gaussym.printing.notation import quoted
from gaussym.syntax.equations import build_model, open_sizes
from gaussym.syntax.statements import Definition, Statement, all_expressions, parse_statements

_START = re.compile(r"^\ufeff?[^\S\n]*+(?i:group)[^\S\n]*+:(?!=).*", re.MULTILINE)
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
    return bool(_START.search(cleaned(text)))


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
    needed = [open_sizes(block.text) if sizes else () for block in blocks]
    models, spanning = {}, dict(definitions)
    for name, statements, own_sizes in zip(names, parsed, needed, strict=True):
        own = _own_definitions(statements, list(definitions.values()))
        rest = [x for x in statements if not isinstance(x, Definition)]
        # A size that no group needs goes to each, which refuses it.
        given = {
            key: value
            for key, value in (sizes or {}).items()
            if key in own_sizes or not any(key in other for other in needed)
        }
        with within(name):
            models[name] = build_model([*rest, *own], given, backend)
        for definition in own:
            spanning.pop(definition.position, None)
    samples = {block.name: block.size for block in blocks}
    has_samples = any(size is not None for size in samples.values())
    return models, samples if has_samples else None, {x.name: x.value for x in spanning.values()}


def _blocks(text: str, backend: BackendLike) -> Iterator[_Block]:
    starts = list(_START.finditer(text))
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


def _own_definitions(statements: Sequence[Statement], every: list[Definition]) -> list[Definition]:
    """The definitions, of any block, that use only this group's names. Its own come first."""
    used = _names(*all_expressions(x for x in statements if not isinstance(x, Definition)))
    written = [x for x in statements if isinstance(x, Definition)]
    taken = {*used, *(x.name for x in written)}
    offered = Counter(x.name for x in every)
    others = [x for x in every if x.name not in taken and offered[x.name] == 1]
    return [x for x in (*written, *others) if _names(x.value) <= used]


def _names(*nodes: Node) -> set[str]:
    return {*symbols(*nodes), *(x.name for x in walk(*nodes) if isinstance(x, Indexed))}
