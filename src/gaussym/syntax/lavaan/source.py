"""Make pasted text ready for the grammar, and refuse by name what is out of scope.

Every step keeps the line and column of what it leaves.
"""

import re

from gaussym.algebra.expression import Position, located
from gaussym.algebra.grammar import cleaned
from gaussym.errors import ModelError

QUOTED = r""""[^"\n]*"|'[^'\n]*'"""

_PLAIN = str.maketrans("‘’‚“”„˜∼～\ufeff\u200b", "'''\"\"\"~~~  ")
_TRIVIA = r"(?:[\s;]|#[^\n]*+)*+"
_R_STRING = re.compile(
    rf"""({_TRIVIA}(?:[\w.]++\s*+(?:<-|=)\s*+)?(['"]))(.*?)\2{_TRIVIA}""", re.DOTALL
)
_START = r"(?:\A|(?<=[\n;]))(?<!\\\n) *+"  # of a statement
_OPERATOR = re.compile(r"[~=<>≤≥:|%]")

_ONLY_ESTIMATES = "it limits the estimates and changes no formula, so delete it"
_EQUATIONS = "read equations with Model.parse or --syntax equations"
_OUT_OF_SCOPE = {
    r"<-(?! *[0-9.])|\b(?:library|sem|cfa|growth|lavaan|paste0?) *\(": (
        "this is R code; give only the model, which is the text between the quotes"
    ),
    r"< *~": "formative factors (<~) are not supported; write f =~ 0, f ~ x1 + x2 and f ~~ 0*f",
    r"~ *\* *~": "scaling factors (~*~) are not supported, as all variables are continuous",
    r"\|": "thresholds (|) are not supported, as all variables are continuous",
    r"%": "group weights (%) are not supported; give the model of one group",
    rf"{_START}(?i:group|block|class) *:(?! *=)": (
        "groups (group:) are not supported; give the model of one group at a time"
    ),
    rf"{_START}(?i:level) *:(?! *=)": (
        "levels (level:) are not supported; give the model of one level at a time"
    ),
    r":(?! *=)": (
        "interactions (a:b) are not supported, as a product of Gaussian variables is not "
        "Gaussian; give the product a name, to treat it as one more predictor"
    ),
    r"[<>≤≥]": f"an inequality constraint is not supported; {_ONLY_ESTIMATES}",
    r"\b(?:lower|upper) *\(": f"a bound, lower() or upper(), is not supported; {_ONLY_ESTIMATES}",
    r"\bprior *\(": f"prior() is not supported; {_ONLY_ESTIMATES}",
    r"\befa *\(": "exploratory blocks, efa(), are not supported; write each factor's loadings",
    r"\brv *\(": "random slopes, rv(), are not supported, as they make the model not Gaussian",
    rf"\b(?:N|cov) *\(|\[|{_START}latent +\w": f"this is equation syntax, not lavaan; {_EQUATIONS}",
    r"(?<![=:])(?<![=:] )=(?! *[=~])": (
        f"= is no lavaan operator; write =~ for a factor, := for a definition or == for a "
        f"constraint, or {_EQUATIONS}"
    ),
}
_MISTAKES = {
    r"""["']""": "this quote is not closed; give the model without the quotes that R needs",
    r"[-−+*/^~=?](?=(?: |\\\n)*+(?:[\n;]|\Z))": (
        "nothing follows this operator; finish the statement, or delete the operator"
    ),
    rf"{_START}[~=:]": "this operator has no left side; put both on one line",
    rf"{_START}\+": "a line with an operator starts a new statement, so it cannot start with +",
    r"(?<=[\w.)])(?: |\\\n)++(?=[\w.])": (
        "an operator is missing here; put + between terms and * after a modifier, as in "
        "y ~ a*x + b*z, and keep a statement's left side on the line of its operator"
    ),
    r",(?<=[0-9],)(?=[0-9]+ *[*?])": "unexpected ','; write a decimal with a point, as in 0.5",
}


def prepared(text: str) -> str:
    r"""The bare model, with a backslash before each line break that ends no statement.

    >>> prepared("model <- ‘y ~ x  # and\n + z’")
    '          y ~ x  \\\n + z'
    """
    if not isinstance(text, str):
        raise ModelError(
            f"a lavaan model must be text, not {type(text).__name__}; read the file first"
        )
    text = re.sub(r"[^\S\n]", " ", cleaned(text).removeprefix("\ufeff").translate(_PLAIN))
    if wrapped := _R_STRING.fullmatch(text):
        text = re.sub(r".", " ", wrapped[1]) + re.sub(r"""\\(["'])""", r" \1", wrapped[3])
    text = re.sub(r"[#!].*", "", text)
    # First, or the bracket of a terminal's colour code would be taken for equation syntax.
    for offset, character in enumerate(_masked(text)):
        if not character.isprintable() and character != "\n":
            raise located(_position(text, offset), f"unexpected character {character!r}; remove it")
    _refuse(text, _OUT_OF_SCOPE)
    first = re.search(r"[^\s;][^\n;]*", text)
    if first is None:
        raise ModelError("the lavaan text is empty; write a statement such as y ~ x")
    if not _OPERATOR.search(_masked(first[0])):
        raise located(
            _position(text, first.start()),
            "this line has no lavaan operator (=~, ~, ~~, := or ==); keep a statement's left "
            "side on the line of its operator, and start a comment with #",
        )
    text = re.sub(r"([\n;][\s;]*)([^\n;]*)", _joined, text)
    _refuse(text, _MISTAKES)
    return text


def _joined(match: re.Match[str]) -> str:
    """A line without an operator continues the one before."""
    gap, line = match.groups()
    if not line or _OPERATOR.search(_masked(line)):
        return match[0]
    return gap.replace(";", " ").replace("\n", "\\\n") + line


def _masked(text: str) -> str:
    """The text with each quoted label as a plain name of the same length."""
    return re.sub(QUOTED, lambda quoted: "_" * len(quoted[0]), text)


def _refuse(text: str, reasons: dict[str, str]) -> None:
    """Raise the reason of the pattern that occurs first, if any does."""
    if found := re.search("|".join(f"({pattern})" for pattern in reasons), _masked(text)):
        # Where a pattern is white space, the fault is in what follows it.
        offset = found.end() - len(found[0].lstrip(" \\\n"))
        raise located(_position(text, offset), [*reasons.values()][(found.lastindex or 1) - 1])


def _position(text: str, offset: int) -> Position:
    return Position(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
