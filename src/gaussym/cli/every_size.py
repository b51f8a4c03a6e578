"""`gaussym derive` and `gaussym information` for a multilevel model whose sizes are left open."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gaussym.cli.forms import chosen_form
from gaussym.cli.lists import nested
from gaussym.cli.sources import Source
from gaussym.errors import ModelError, SingularMatrixError, listing
from gaussym.printing.display import Displayed
from gaussym.printing.notation import printable

if TYPE_CHECKING:
    from gaussym.multilevel.multilevel import Multilevel

DETERMINANT = "determinant"

_PARTS = {"mean": "mean", "V": "V", "K": "K", DETERMINANT: "det", "log-density": "density"}
_ALONE = "information", "model"


def for_every_size(
    source: Source,
    model: Multilevel,
    keys: Sequence[str],
    given: Mapping[str, str | None],
    keep: Sequence[str],
) -> Displayed:
    """What `--show` asks for, after `--set`, `--given` and `--keep`."""
    others = [f"--show {key}" for key in keys if key not in (*_PARTS, *_ALONE)]
    _refuse_options(source, model, others)
    if keys[1:] and (alone := [key for key in keys if key in _ALONE]):
        raise ModelError(f"ask for {listing(alone)} in a command of its own, or {_remedy(model)}")
    supplied: dict[str, Any] = {name: x and nested(x) for name, x in given.items()}
    supplied |= {name: x for name, x in source.values.items() if name in supplied}
    model = _prepared(source, model, without=supplied)
    if list(keys) == ["model"] and not (given or keep):
        return model
    names = {"observed": model.observed, "latent": model.latent}
    words = {word: x for word, x in names.items() if word not in model.variables}
    if supplied:
        model = model.given({x: v for word, v in supplied.items() for x in words.get(word, [word])})
    if keep:
        model = model.marginal([x for word in keep for x in words.get(word, [word])])
    if "information" in keys:
        return model.moments.fisher_information()
    return model if "model" in keys else model.formulas([_PARTS[key] for key in keys] or None)


def information_for_every_size(
    source: Source, model: Multilevel, expressions: Sequence[str], refused: Sequence[str]
) -> str:
    """The information, and the variance of each definition and expression."""
    _refuse_options(source, model, refused)
    model = _prepared(source, model)
    blocks = ["Fisher information of the data set\n" + model.moments.fisher_information().text()]
    for expression in (*model.defined, *expressions):
        try:
            blocks.append(model.moments.delta_variance(expression).text())
        except SingularMatrixError:
            blocks.append(printable(f"avar({expression}): not identified"))
    return "\n\n".join(blocks)


def _prepared(source: Source, model: Multilevel, without: Collection[str] = ()) -> Multilevel:
    """The model with its declarations, and with the values of `--set`."""
    model, pairs = source.declared(model), source.values.items()
    values = {k: _whole(x) if k in model.sizes else x for k, x in pairs if k not in without}
    return model.subs(values) if values else model


def _refuse_options(source: Source, model: Multilevel, others: Sequence[str]) -> None:
    used = {"--do": source.do, "--unit-variances": source.unit_variances}
    used |= {"--form steps": chosen_form() == "steps"}
    if options := [*others, *(option for option, is_used in used.items() if is_used)]:
        raise ModelError(
            f"formulas for every size do not take {listing(options)}; {_remedy(model)}"
        )


def _remedy(model: Multilevel) -> str:
    sizes = ",".join(f"{name}=3" for name in model.sizes)
    return "give the size, as in -n 3" if sizes == "n=3" else f"give --size {sizes}"


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else value
