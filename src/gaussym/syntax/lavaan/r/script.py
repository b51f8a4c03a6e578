"""Follow a script's assignments from top to bottom, to learn what each fit was given."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from gaussym.errors import TooLargeError
from gaussym.expressions.tree import MAX_DEPTH, located
from gaussym.syntax.lavaan.options import FUNCTIONS
from gaussym.syntax.lavaan.r.parser import TOO_DEEP, Call, Code, Unreadable, is_name, statements
from gaussym.syntax.lavaan.r.tokens import Token
from gaussym.syntax.lavaan.r.values import CONSTANTS, UNKNOWN, Fit, List, Literal, Value, applied

_ASSIGNMENTS = ("<-", "<<-", "assign")
_MAPS = ("lapply", "sapply", "mapply", "Map", "map", "map2", "purrr::map", "purrr::map2")
_HARMLESS = ("cat", "print", "writeLines", "message", "list")


class Script:
    """The fits of a script, and the values of its names at the end.

    >>> script = Script("m <- 'y ~ x'; fit <- sem(m, d); m <- paste(m, '+ z')")
    >>> script.names, script.fits[0].arguments[0], script.values["m"]
    (['fit'], ('', ('y ~ x',)), ('y ~ x + z',))
    """

    def __init__(self, text: str) -> None:
        self.fits: list[Fit] = []
        self.names: list[str] = []
        """For each fit, the name that it was assigned to, or ""."""
        self.values: dict[str, Value] = {}
        self.strangers: list[Call] = []
        """The calls that give a model's text to a function that is not known here."""
        parsed = list(statements(text))
        assigned = Counter(name for code in parsed for name in _assigned(code))
        self._changing = {name for name, count in assigned.items() if count > 1}
        # A function that assigns with <<- may be called at any time.
        self._volatile: set[str] = set()
        for code in parsed:
            if isinstance(code, Unreadable):
                self._pass_over(code)
            elif isinstance(code, Token) and code.kind == "string":
                self.values[""] = self._atom(code)  # a model in quotes needs no name
            else:
                self._value(code, 0)

    def _value(self, code: Code, depth: int) -> Value:
        if isinstance(code, Token):
            return self._atom(code)
        if depth > 2 * MAX_DEPTH:
            raise TooLargeError(TOO_DEEP)
        match code.function, code.arguments:
            case "<-" | "<<-" | "assign", (target, source, *_):
                return self._assign(code, target, self._value(source, depth + 1))
            case "(" | "{", body:
                return [UNKNOWN, *(self._value(part, depth + 1) for part in body)][-1]
            case "function" | "if" | "for" | "while" | "repeat" | "local" | "switch", _:
                self._uncertain(code, depth)
                return UNKNOWN
        values = [self._value(argument, depth + 1) for argument in code.arguments]
        return self._call(code, tuple(zip(code.names, values, strict=True)))

    def _atom(self, token: Token) -> Value:
        if token.kind == "string":
            literal = Literal(token.text)
            literal.position = token.position
            return (literal,)
        if token.kind == "number":
            return (float(token.text.removesuffix("L")),)
        if token.text in self._volatile:
            return UNKNOWN
        return self.values.get(token.text, CONSTANTS.get(token.text, UNKNOWN))

    def _assign(self, call: Call, target: Code, value: Value) -> Value:
        if isinstance(target, Call):
            self._assign_part(target, value)
        elif call.function != "assign" or target.kind == "string":
            self.values[target.text] = value
            if self.fits and value is self.fits[-1]:
                self.names[-1] = self.names[-1] or target.text
        return value

    def _assign_part(self, target: Call, value: Value) -> None:
        """models$a <- value and names(models) <- value change a known list. No more is followed."""
        match target.function, target.arguments:
            case "[[", (Token("name", name), Token("string", key)) if isinstance(
                old := self.values.get(name), List
            ):
                self.values[name] = old.updated(key, value)
            case "names", (Token("name", name),) if isinstance(old := self.values.get(name), List):
                self.values[name] = old.named(value)
            case _:
                self._forget(_root(target))

    def _uncertain(self, code: Call, depth: int) -> None:
        """Read code that may run later, often or never. What it assigns is unknown around it."""
        before, assigned = self.values, set(_assigned(code))
        hidden, parts = assigned, code.arguments
        if code.function == "function":
            parameters = {part.text for part in parts[:-1] if isinstance(part, Token)}
            hidden, parts = assigned | parameters | self._changing, parts[-1:]
            self._volatile.update(_assigned(code, ("<<-", "assign")))
        for part in parts:
            self.values = before | dict.fromkeys(hidden, UNKNOWN)
            self._value(part, depth + 1)
        self.values = before
        if code.function != "function":
            self._forget(iter(assigned))

    def _call(self, call: Call, arguments: tuple[tuple[str, Value], ...]) -> Value:
        function, values = call.function, [value for _, value in arguments]
        passed = [x.text for x in call.arguments if isinstance(x, Token) and x.text in FUNCTIONS]
        if function in FUNCTIONS:
            # An argument `...` may stand for any option.
            dots = [("...", UNKNOWN)] * any(is_name(code, "...") for code in call.arguments)
            return self._fitted(Fit(function, (*dots, *arguments), call.position))
        if function == "update" and values and isinstance(old := values[0], Fit):
            changes = tuple((name or "model", value) for name, value in arguments[1:])
            return self._fitted(Fit(old.function, old.arguments + changes, call.position))
        if passed and function in ("do.call", *_MAPS):
            known = values[-1] if function == "do.call" else UNKNOWN
            given = known.items if isinstance(known, List) else (("model", UNKNOWN),)
            return self._fitted(Fit(passed[0], given, call.position))
        result = applied(function, arguments)
        if result is UNKNOWN and function not in _HARMLESS and any(map(is_model, values)):
            self.strangers.append(call)
        return result

    def _fitted(self, fit: Fit) -> Fit:
        self.fits.append(fit)
        self.names.append("")
        return fit

    def _pass_over(self, statement: Unreadable) -> None:
        """Skip what is not R, such as pasted output, unless it seems to hold a fit or a model."""
        self._forget(_assigned(statement))
        for token, following in pairwise(statement.tokens):
            fits = is_name(token, *FUNCTIONS) and following.kind == "("
            if fits or any(x.kind == "string" and "~" in x.text for x in (token, following)):
                raise located(
                    statement.position,
                    "this is not R code; mend it, or give only model <- '…' and its call",
                )

    def _forget(self, names: Iterator[str]) -> None:
        self.values.update(dict.fromkeys(names, UNKNOWN))


def is_model(value: Value) -> bool:
    """Whether a value looks like the text of a model."""
    return isinstance(value, tuple) and any(isinstance(x, str) and "~" in x for x in value)


def _assigned(code: Code | Unreadable, operators: tuple[str, ...] = _ASSIGNMENTS) -> Iterator[str]:
    """The names that some code changes, once for each assignment; x[1] <- 2 changes x."""
    if isinstance(code, Unreadable):
        for left, right in pairwise(code.tokens):
            if right.kind in ("<-", "<<-", "=", "[", "$") or left.kind in ("->", "->>"):
                yield right.text if left.kind in ("->", "->>") else left.text
        return
    pending = [code]
    while pending:
        if isinstance(call := pending.pop(), Call):
            pending += call.arguments
            if call.function in (*operators, "for"):
                yield from _root(call)


def _root(code: Code) -> Iterator[str]:
    """The name that some code begins with, if it has one: x in names(x)[1] <- 2."""
    while isinstance(code, Call) and code.arguments:
        code = code.arguments[0]
    if isinstance(code, Token):
        yield code.text
