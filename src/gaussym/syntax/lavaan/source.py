"""Make pasted text ready for the grammar, and refuse by name what is out of scope.

Every step keeps the line and column of what it leaves.
"""

import re
from collections.abc import Callable

from gaussym.errors import ModelError, TooLargeError
from gaussym.expressions.grammar import cleaned
from gaussym.expressions.tree import Position, located

MAX_GROUPS = 1_000
QUOTED = r""""[^"\n]*"|'[^'\n]*'"""

_PLAIN = str.maketrans("‘’‚“”„˜∼～\ufeff\u200b", "'''\"\"\"~~~  ")
_START = r"(?:\A|(?<=[\n;]))(?<!\\\n) *+"  # of a statement
_OPERATOR = re.compile(r"[~=<>≤≥:|%]")

_DEFINED = re.compile(r"(: *=)((?:\\\n|[^\n;~])*)")
_GAP = r"[\n;][\s;]*+"
# A line goes on after an operator, and before one.
_CONTINUED = re.compile(rf"(?<=[-+*~]) *+{_GAP}(?=.)|(?<![\s;]) *+{_GAP}(?=[+*~]|[=<] *~)")
# So does a line before one that has no operator of lavaan's, as in the middle of a formula.
_WITHOUT_OPERATOR = re.compile(rf"(?<![\\\s;]) *+{_GAP}(?=(?:\\\n|[^\n;~=<>≤≥:|%])++(?:[\n;]|\Z))")
# What means nothing here: an integer's suffix, a package's prefix, and a + at the very end.
_FILLER = re.compile(r"(?<![\w.])([0-9]+)L\b|\b(?:base|stats)::|\+(?=[\s;]*+\Z)")
# lavaan lets a name hold spaces. They cannot be a forgotten + or * in a name that is being defined,
# or before a number that ends a term, as in "item 12".
_SPACED_NAME = re.compile(rf"{_START}([^\W\d][\w.]*+(?: ++[\w.]++)++)(?= *+(?:[=<] *~|: *=))")
_SPACED_NUMBER = r"[^\W\d][\w.]*+ ++[0-9]++(?= *+(?:[+~;\n]|\\\n|\Z))"
# A group's name is the rest of its statement, or one word if a relation follows on the same line.
_HEADER = re.compile(
    rf"{_START}((?i:group) *:(?! *=) *+({QUOTED}|[^\n;~=<>:]++(?![^\n;])|[^\s;~=<>:]+))"
)

_EQUATIONS = "read equations with Model.parse or --syntax equations"
_OUT_OF_SCOPE = {
    r"<-(?! *[0-9.])": "<- is no lavaan operator; write y ~ x for a regression",
    r"~ *\* *~": "scaling factors (~*~) are not supported, as all variables are continuous",
    r"\|": "thresholds (|) are not supported, as all variables are continuous",
    rf"{_START}(?i:group) *:(?! *=)": "this group has no name; write one, as in group: 1",
    rf"{_START}(?i:block|class) *:(?! *=)": (
        "blocks and classes are not supported; for groups that are observed, write group:"
    ),
    rf"{_START}(?i:level) *:(?! *=)": (
        "levels (level:) are not supported; give the model of one level at a time"
    ),
    r":(?! *=)": (
        "interactions (a:b) are not supported, as a product of Gaussian variables is not "
        "Gaussian; give the product a name, to treat it as one more predictor"
    ),
    r"\befa *\(": "exploratory blocks, efa(), are not supported; write each factor's loadings",
    r"\brv *\(": "random slopes, rv(), are not supported, as they make the model not Gaussian",
    rf"\b(?:N|cov) *\(|\[|{_START}latent +\w": f"this is equation syntax, not lavaan; {_EQUATIONS}",
    r"(?<![=:<>])(?<![=:] )=(?! *[=~])(?![^(\n]*\))": (
        f"= is no lavaan operator; write =~ for a factor, := for a definition or == for a "
        f"constraint, or {_EQUATIONS}"
    ),
}
_MISTAKES = {
    r"""["']""": "this quote is not closed; delete it, or add its partner",
    r"[-−+*/^~=?](?=(?: |\\\n)*+(?:[\n;]|\Z))": (
        "nothing follows this operator; finish the statement, or delete the operator"
    ),
    rf"{_START}[~=:]": "this operator has no left side; put both on one line",
    r"~(?! *~)(?=(?:\\\n|[^\n;~])*+~)": (
        "this statement runs on into another; put each on a line that neither starts nor ends "
        "with + or ~"
    ),
    r"(?<=[\w.)])(?: |\\\n)++(?=[\w.])": (
        "an operator is missing here; put + between terms and * after a modifier, as in "
        "y ~ a*x + b*z"
    ),
    r",(?<=[0-9],)(?=[0-9]+ *[*?])": "unexpected ','; write a decimal with a point, as in 0.5",
}


def prepared(text: str) -> str:
    r"""The bare model, with a backslash before each line break that ends no statement.

    >>> prepared("y ~ x  # and\n + z")
    'y ~ x  \\\n + z'
    """
    text = _without_comments(text)
    text = _HEADER.sub(lambda found: " " * len(found[0]) if _is_header(found) else found[0], text)
    text = _outside_quotes(_FILLER, lambda found: (found[1] or "").ljust(len(found[0])), text)
    # First, or the bracket of a terminal's colour code would be taken for equation syntax.
    for offset, character in enumerate(_masked(text)):
        if not character.isprintable() and character != "\n":
            raise located(
                Position.at(text, offset), f"unexpected character {character!r}; remove it"
            )
    text = _outside_quotes(_CONTINUED, lambda found: _joined(found[0]), text)
    text = _without_spaces_in_names(text)
    first = re.search(r"[^\s;](?:\\\n|[^\n;])*", _masked(text))
    if first is None:
        raise ModelError("the lavaan text is empty; write a statement such as y ~ x")
    _refuse(text, _OUT_OF_SCOPE)
    if not _OPERATOR.search(first[0]):
        raise located(
            Position.at(text, first.start()),
            "this line has no lavaan operator (=~, ~, ~~, := or ==); add one, or start the line "
            "with # to make it a comment",
        )
    text = _outside_quotes(_WITHOUT_OPERATOR, lambda found: _joined(found[0]), text)
    _refuse(text, _MISTAKES)
    return text


def group_headers(text: str) -> list[tuple[str, Position]]:
    r"""The name and the place of each line that starts a group's block. `prepared` drops those.

    >>> group_headers("group: MZ\ny ~ x")
    [('MZ', Position(line=1, column=1))]
    """
    text = _without_comments(text)
    headers = list(filter(_is_header, _HEADER.finditer(text)))
    if len(headers) > MAX_GROUPS:
        raise TooLargeError(f"the text has more group: lines than the limit of {MAX_GROUPS:,}")
    return [(found[2].strip("\"' "), Position.at(text, found.start(1))) for found in headers]


def _is_header(found: re.Match[str]) -> bool:
    """After a line that ends in an operator, group:x is an interaction."""
    before = found.string[max(0, found.start() - 1000) : found.start()].rstrip(" \n;")
    return bool(found[2].strip("\"' ")) and not before.endswith(("+", "~", "*"))


def _without_comments(text: str) -> str:
    text = re.sub(r"[^\S\n]", " ", cleaned(text).removeprefix("\ufeff").translate(_PLAIN))
    return re.sub(rf"({QUOTED})|[#!].*", lambda found: found[1] or "", text)


def _without_spaces_in_names(text: str) -> str:
    """social support =~ item 1 becomes socialsupport =~ item1, as in lavaan 0.6."""
    names = sorted(set(_SPACED_NAME.findall(_masked(text))), key=len, reverse=True)
    spellings = [" +".join(map(re.escape, name.split())) for name in names]
    pattern = re.compile(rf"(?<![\w.])(?:{'|'.join([*spellings, _SPACED_NUMBER])})(?![\w.])")
    return _outside_quotes(pattern, lambda x: x[0].replace(" ", "").ljust(len(x[0])), text)


def _joined(gap: str) -> str:
    return gap.replace(";", " ").replace("\n", "\\\n")


def _outside_quotes(
    pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str], text: str
) -> str:
    pieces, end = list[str](), 0
    for found in pattern.finditer(_masked(text)):
        pieces += text[end : found.start()], replacement(found)
        end = found.end()
    return "".join([*pieces, text[end:]])


def _masked(text: str) -> str:
    """The text with each quoted label as a plain name of the same length."""
    return re.sub(QUOTED, lambda quoted: "_" * len(quoted[0]), text)


def _refuse(text: str, reasons: dict[str, str]) -> None:
    """Raise the reason of the pattern that occurs first, if any does."""
    # A definition may hold any R, and the grammar will judge it.
    relations = _DEFINED.sub(lambda found: found[1] + "_" * len(found[2]), _masked(text))
    if found := re.search("|".join(f"({pattern})" for pattern in reasons), relations):
        # Where a pattern is white space, the fault is in what follows it.
        offset = found.end() - len(found[0].lstrip(" \\\n"))
        raise located(Position.at(text, offset), [*reasons.values()][(found.lastindex or 1) - 1])
