"""A routine as statements: what is used once is written in place, and what is shared is named."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from gaussym.algebra.evaluation.precise import Instruction, needed_steps, parameter_position

# A longer expression gets a name. That keeps the lines short, and the nesting within every parser.
LONGEST_EXPRESSION = 48

_SUM, _PRODUCT, _ATOM = range(3)
_PRECEDENCE = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_USUAL_SPELLINGS = {
    "at_most": "({} <= {})",
    "is_zero": "({} == 0)",
    "arctan": "atan({})",
    "power": "pow({}, {})",
}


class Language(NamedTuple):
    """How a language writes expressions. The parameters are the vector `p`."""

    first_index: int
    spellings: Mapping[str, str]
    """Templates by operation. Any other is written as in C, or as a call of its own name."""

    def number(self, operation: str) -> str:
        return self.spellings.get(operation, operation)

    def operation(self, operation: str, *operands: str) -> str:
        if operation in _PRECEDENCE:
            return f" {operation} ".join(operands)
        if operation == "negative":
            return f"-{operands[0]}"
        usual = _USUAL_SPELLINGS.get(operation, operation + "({})")
        return self.spellings.get(operation, usual).format(*operands)


class Statement(NamedTuple):
    """`target = code`, or `target[subscript] = code` for one of the routine's outputs."""

    target: str
    subscript: int | None
    code: str
    reads: tuple[str, ...]
    """The earlier targets that the code names."""

    @property
    def place(self) -> str:
        return self.target if self.subscript is None else f"{self.target}[{self.subscript}]"


class _Text(NamedTuple):
    code: str
    precedence: int = _ATOM
    reads: tuple[str, ...] = ()


def statements(
    steps: Sequence[Instruction], outputs: Mapping[str, Sequence[int]], language: Language
) -> Iterator[Statement]:
    """The statements that fill the outputs, each as soon as its value is known.

    >>> steps = [("p0", ()), ("*", (0, 0)), ("*", (1, 1))]
    >>> [f"{x.place} = {x.code}" for x in statements(steps, {"values": [2]}, Language(1, {}))]
    ['t1 = p[1] * p[1]', 'values[1] = t1 * t1']
    """
    places = defaultdict(list)
    for output, members in outputs.items():
        for index, step in enumerate(members, language.first_index):
            places[step].append((output, index))
    needed = needed_steps(steps, places)
    uses = Counter(k for step in needed for k in steps[step][1])
    names = (f"t{k}" for k in count(1))
    written: dict[int, _Text] = {}
    for step in needed:
        operands, wanted = steps[step][1], places.get(step, [])
        text = _expression(steps[step], [written[k] for k in operands], language)
        is_long = uses[step] and len(text.code) > LONGEST_EXPRESSION
        if operands and (uses[step] + len(wanted) > 1 or is_long):
            name = next(names)
            yield Statement(name, None, text.code, text.reads)
            text = _Text(name, reads=(name,))
        for output, index in wanted:
            yield Statement(output, index, text.code, text.reads)
        written[step] = text


def _expression(instruction: Instruction, parts: Sequence[_Text], language: Language) -> _Text:
    operation = instruction[0]
    if not parts:
        if (position := parameter_position(operation)) is not None:
            return _Text(f"p[{position + language.first_index}]")
        return _Text(language.number(operation), _PRODUCT if operation[0] == "-" else _ATOM)
    if operation in _PRECEDENCE:
        # Floats are not associative, so the right operand keeps its brackets.
        precedence = _PRECEDENCE[operation]
        operands = [_bracketed(parts[0], precedence), _bracketed(parts[1], precedence + 1)]
    elif operation == "negative":
        precedence, operands = _PRODUCT, [_bracketed(parts[0], _ATOM)]
    else:
        precedence, operands = _ATOM, [x.code for x in parts]
    reads = tuple(name for x in parts for name in x.reads)
    return _Text(language.operation(operation, *operands), precedence, reads)


def _bracketed(text: _Text, least_precedence: int) -> str:
    return text.code if text.precedence >= least_precedence else f"({text.code})"
