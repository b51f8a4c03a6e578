"""Which model a text states: itself, or that of a fit in the R script which it is."""

import re
from collections.abc import Iterator, Mapping
from math import inf
from typing import NamedTuple

from gaussym.errors import ModelError, listing
from gaussym.expressions.grammar import cleaned
from gaussym.expressions.tree import Position, located
from gaussym.syntax.lavaan import options
from gaussym.syntax.lavaan.r.pasted import code_in, in_place, unwrapped
from gaussym.syntax.lavaan.r.script import Script, is_model
from gaussym.syntax.lavaan.r.values import Fit, List, Literal, Value
from gaussym.syntax.recognition import refuse_other_syntax

_R_CODE = re.compile(
    r"""\A[\s;\ufeff]*+[rR]?["'‘’‚“”„]
    | (?:<-|(?<![=:<>])=)\s*+(?:[rR]?["'‘’‚“”„]|(?:c|paste0?|sprintf)\ *\()
    | (?<![\w.])(?:library|require|sem|cfa|growth|lavaan)\ *\(""",
    re.VERBOSE,
)
_IMPLYING = ("estimator", "missing", "mimic", "se", "test")
_POSITIONAL = ("model", "data", "ordered")


class Request(NamedTuple):
    """A model's text, with the function and the arguments that were given for it."""

    text: str
    function: str | None
    arguments: dict[str, object]
    is_pasted: bool = False
    """Whether the script pastes the text together, so that its lines are not the script's."""


def request(
    text: str, function: str | None, fit: str | int | None, keywords: dict[str, object]
) -> Request:
    """What is asked for. The function and the keywords take the place of the script's own.

    >>> request("cfa('f =~ a + b', d, std.lv = T)", None, None, {})[1:3]
    ('cfa', {'std_lv': True})
    """
    if not isinstance(text, str):
        raise ModelError(
            f"a lavaan model must be text, not {type(text).__name__}; read the file first"
        )
    text, keywords = code_in(cleaned(text)), options.keywords(keywords)
    refuse_other_syntax(text, "lavaan", "equations")  # the lavaan reader names equations itself
    if not _is_r(text):
        if fit is not None and text.strip():
            raise ModelError("the text is no R script, so it has no fits; leave out fit= or --fit")
        return Request(text, function, keywords)
    try:
        script = Script(text)
    except ModelError:
        # R would take a quote in a comment or around a label for the end of the model.
        if (bare := unwrapped(text)) is None or _is_r(bare):
            raise
        return Request(bare, function, keywords)
    if not script.fits:
        model = _unfitted(script, function, fit)
        return Request(_text(model), function, keywords, _is_pasted(model))
    chosen = script.fits[_choice(script.names, [x.position for x in script.fits], fit)]
    try:
        values = dict(_matched(chosen))
        model = values.pop("model", ())
        arguments = _arguments(values, keywords)
    except ModelError as error:
        raise located(chosen.position, str(error)) from None
    if not is_model(model):
        raise located(chosen.position, _NO_MODEL)
    return Request(_text(model), function or chosen.function, arguments, _is_pasted(model))


_NO_MODEL = (
    "the model of this R code is not known without running it; write it out above the call, in "
    "quotes, as in model <- 'y ~ x'"
)


def _is_r(text: str) -> bool:
    return bool(_R_CODE.search(re.sub(r"[#!].*", "", text)))


def _choice(names: list[str], places: list[Position | None], fit: str | int | None) -> int:
    """The index of the fit that a name or a number from 1 picks."""
    matches = [k for k, name in enumerate(names) if fit is None or str(fit) in (name, str(k + 1))]
    if len(matches) == 1:
        return matches[0]
    shown = (
        f"{k + 1} ({', '.join(filter(None, [names[k], place and f'line {place.line}']))})"
        for k, place in enumerate(places)
        if k in matches or not matches
    )
    fault = "has several fits" if matches else f"has no fit {fit!r}; its fits are"
    first = (matches or [0])[0] + 1
    raise ModelError(
        f"the script {fault}: {listing(shown, most=40)}; say which one, by its number or its "
        f"name, as in fit={first} or --fit {first}"
    )


def _unfitted(script: Script, function: str | None, fit: str | int | None) -> Value:
    """The model of a script that fits none."""
    if script.strangers and function is None:
        call = script.strangers[0]
        raise located(
            call.position,
            f"what {call.function}() does with the model is not known; say how to read it, as in "
            'function="sem" or --function sem, with any options that it needs',
        )
    models = {name: value for name, value in script.values.items() if is_model(value)}
    if not models:
        raise ModelError(_NO_MODEL)
    return list(models.values())[_choice(list(models), [None] * len(models), fit)]


def _matched(fit: Fit) -> Iterator[tuple[str, Value]]:
    """The arguments by their full names: the named ones first, and the others by position."""
    named = [(_full_name(name), value) for name, value in fit.arguments if name]
    remaining = [name for name in _POSITIONAL if name not in dict(named)]
    for value in (value for name, value in fit.arguments if not name):
        if remaining:
            yield remaining.pop(0), value
        elif value != ():
            raise ModelError("lavaan's versions differ in the fourth argument; give it its name")
    yield from named


def _full_name(name: str) -> str:
    if name == "...":
        raise ModelError("the options in ... are not known; write them out in the call")
    return options.full_name(name, abbreviated=True)


def _arguments(values: dict[str, Value], keywords: dict[str, object]) -> dict[str, object]:
    """The arguments that may change the model, as Python values."""
    arguments: dict[str, object] = {}
    for name, value in values.items():
        if name in keywords or name not in options.RELEVANT or value == ():
            continue
        if name == "sample_nobs" or (name == "group_label" and not isinstance(value, tuple)):
            continue  # these describe the samples, and change no group's model
        if isinstance(value, tuple):
            arguments[name] = value[0] if len(value) == 1 else value
        elif name in options.REFUSED or name in ("sample_mean", "group"):
            arguments[name] = True  # only that it is there matters
        elif name in options.ESTIMATION.split() and name not in _IMPLYING:
            arguments[name] = value  # whatever it is, it changes only what a fit reports
        elif _may_matter(name, values | keywords):
            raise ModelError(
                f"the value of {name.replace('_', '.')} is not known without running the script; "
                "write the value in the call"
            )
    if values.get("data", ()) == ():
        arguments |= _samples(values)
    arguments |= keywords
    options.refuse_unsupported(arguments)
    return arguments


def _samples(values: dict[str, Value]) -> Iterator[tuple[str, object]]:
    """What a call without raw data tells: the names in a list of covariances, and the sizes."""
    if "sample_cov" in values:
        yield "has_moments", True
        yield "missing", "listwise"  # lavaan ignores the option without raw data
    if isinstance(covariances := values.get("sample_cov"), List):
        yield "sample_cov", [name for name, _ in covariances.items]
    sizes = values.get("sample_nobs")
    if isinstance(sizes, List):
        yield "sample_nobs", [_size(value) for _, value in sizes.items]
    elif isinstance(sizes, tuple) and sizes:
        yield "sample_nobs", [_size((item,)) for item in sizes]


def _size(value: Value) -> float | None:
    match value:
        case (float(size),) if 0 < size < inf:
            return size
    return None


def _may_matter(name: str, given: Mapping[str, object]) -> bool:
    """Some arguments change the model only in that they decide what another one implies."""
    if name == "group_partial":
        return given.get("group_equal", ()) != () or "mimic" in given
    if name in ("se", "test"):
        return given.get("missing", ()) not in ((), ("listwise",))
    return name != "estimator" or "mimic" in given


def _text(model: Value) -> str:
    """The model's lines. One string keeps its place, so that messages point into the script."""
    match model:
        case (Literal() as text,):
            return in_place(text, text.position)
    return "\n".join(map(str, model)) if isinstance(model, tuple) else ""


def _is_pasted(model: Value) -> bool:
    return not (isinstance(model, tuple) and len(model) == 1 and isinstance(model[0], Literal))
