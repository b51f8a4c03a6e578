"""Names as LaTeX mathematics. Whatever a name holds, it stays text."""

import re
from collections import Counter
from collections.abc import Iterable
from unicodedata import normalize

from gaussym.printing.notation import Binding
from gaussym.printing.style import current_style

_GREEK_WORDS = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho
    varsigma sigma tau upsilon varphi chi psi omega epsilon vartheta phi varpi varrho
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega""".split()  # noqa: SIM905
_GREEK_LETTERS = "αβγδεζηθικλμνξπρςστυφχψωϵϑϕϖϱΓΔΘΛΞΠΣΥΦΨΩ"
_TEXT_LETTERS = "ßæÆøØœŒłŁı"

# No two characters have the same spelling here, which keeps `verbatim` one to one.
_CHARACTERS = {
    **{letter: f"{{\\{word}}}" for letter, word in zip(_GREEK_LETTERS, _GREEK_WORDS, strict=True)},
    **{c: f"{{{c}}}" for c in "!\"'()*+,-./:;<=>?@[]`|"},
    **{c: rf"\text{{{c}}}" for c in _TEXT_LETTERS},
    **{c: "\\" + c for c in "#$%&_{}"},
    " ": r"{\sqcup}",
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
}
_ACCENTS = {
    "\u0300": "grave",
    "\u0301": "acute",
    "\u0302": "hat",
    "\u0303": "tilde",
    "\u0304": "bar",
    "\u0305": "bar",
    "\u0306": "breve",
    "\u0307": "dot",
    "\u0308": "ddot",
    "\u030a": "mathring",
    "\u030c": "check",
}
# Greek letters that TeX leaves out, as they look like Latin ones; the micro sign; subscripts.
_LOOKALIKES = str.maketrans("ΑΒΕΖΗΙΚΜΝΟΡΤΧοµ₀₁₂₃₄₅₆₇₈₉", "ABEZHIKMNOPTXoμ0123456789")
_LETTER = rf"[A-Za-z{_GREEK_LETTERS}{_TEXT_LETTERS}][{''.join(_ACCENTS)}]?"
_ACCENTED = re.compile(rf"([A-Za-z{_GREEK_LETTERS}]|{'|'.join(_GREEK_WORDS)})(bar|hat|tilde)")
_ENGLISH_WORDS = ("chat", "that", "what", "Chat", "That", "What")
_PIECE = re.compile(rf"(?:{_LETTER}|[0-9.])+")
_WORDS = re.compile("[A-Za-z]{2,}(?: [A-Za-z0-9]+)+")

# The shape of a symbol's own LaTeX, in which # stands for anything between braces or brackets.
_ENCLOSED = re.compile(r"\{[^{}]*\}|(?:\\left)?\([^()]*\)")
_TOKEN = r"(?:\\[A-Za-z]+|[^\W_]|#)"
_MODIFIER = (
    r"\\(?:hat|widehat|bar|overline|tilde|widetilde|dot|vec|math[a-z]+|text[a-z]*|bold[a-z]+)"
)
_ATOM = re.compile(rf"(?:{_MODIFIER} *)*{_TOKEN}(?:_{_TOKEN}#?)?")
_SCRIPTED = re.compile(rf"{_ATOM.pattern}(?:'+|[_^](?:{_TOKEN}#?|\*))+")
_LOOSE = re.compile(r"[-+/]|\\(?:pm|mp|div|over)(?![A-Za-z])")


def name_latex(name: str) -> str:
    r"""The name with its Greek letters and subscripts.

    pdfLaTeX has no glyphs for other scripts, so those are code points. A name among the style's
    symbols is set as they say.

    >>> print(*map(name_latex, ["v2", "sigma_x", "b_y1_x", "ind.60", "ybar", "50%"]))
    v_{2} \sigma_{x} b_{y_{1},x} \mathit{ind{.}60} \bar{y} \mathtt{50\%}
    """
    if (own := current_style().symbols.get(name)) is not None:
        return rf"\left({own}\right)" if latex_binding(own) == Binding.SUM else own
    if _WORDS.fullmatch(name):
        return rf"\text{{{name}}}"
    pieces = normalize("NFD", name).translate(_LOOKALIKES).split("_")
    if not (all(map(_PIECE.fullmatch, pieces)) and re.match(_LETTER, pieces[0])):
        return verbatim(name)
    return _subscripted(pieces[0], [_subscripted(piece, []) for piece in pieces[1:]])


def distinct_names(names: Iterable[str]) -> dict[str, str]:
    r"""LaTeX for each name. Those that would look alike are spelled out as typed.

    >>> print(*distinct_names(["v1", "v2", "v_2"]).values())
    v_{1} \mathtt{v2} \mathtt{v\_2}
    """
    spelled = {name: name_latex(name) for name in names}
    symbols = current_style().symbols
    uses = Counter(map(_look, spelled.values()))
    return {
        name: text if uses[_look(text)] == 1 or name in symbols else verbatim(name)
        for name, text in spelled.items()
    }


def latex_binding(latex: str) -> Binding:
    r"""How tightly the LaTeX that a user gave for a name holds together.

    >>> [latex_binding(x).name for x in [r"\hat\beta_{1}", "v^2", r"2\tau", "1 - p"]]
    ['ATOM', 'POWER', 'PRODUCT', 'SUM']
    """
    shape, count = latex, 1
    while count:
        shape, count = _ENCLOSED.subn("#", shape)
    if _ATOM.fullmatch(shape):
        return Binding.ATOM
    if _SCRIPTED.fullmatch(shape):
        return Binding.POWER
    return Binding.SUM if _LOOSE.search(shape) else Binding.PRODUCT


def _look(latex: str) -> str:
    """The same text for v_2 and v_{2}."""
    return re.sub(r"_\{(\w)\}", r"_\1", latex)


def verbatim(name: str) -> str:
    """The name as typed, in commands that LaTeX and MathJax both know."""

    def spell(other: re.Match[str]) -> str:
        return _CHARACTERS.get(other[0]) or rf"\langle{{}}U{ord(other[0]):04X}\rangle{{}}"

    return rf"\mathtt{{{re.sub('[^A-Za-z0-9]', spell, name)}}}"


def _subscripted(piece: str, subscripts: list[str]) -> str:
    stem = piece.rstrip("0123456789")
    if not stem or stem.endswith("."):
        stem = piece
    subscript = ",".join(filter(None, [piece[len(stem) :], *subscripts]))
    return f"{_word(stem)}_{{{subscript}}}" if subscript else _word(stem)


def _word(word: str) -> str:
    if word in _GREEK_WORDS:
        return "\\" + word
    if (accented := _ACCENTED.fullmatch(word)) and word not in _ENGLISH_WORDS:
        return rf"\{accented[2]}{{{_word(accented[1])}}}"
    letters = list(map(_letter, re.findall(rf"{_LETTER}|.", word)))
    if word.isdigit():
        return word
    if len(letters) == 1:
        return letters[0][1:-1] if word in _GREEK_LETTERS else letters[0]
    return rf"\mathit{{{''.join(letters)}}}"


def _letter(letter: str) -> str:
    plain = _CHARACTERS.get(letter[0], letter[0])
    return rf"\{_ACCENTS[letter[1]]}{{{plain}}}" if letter[1:] else plain
