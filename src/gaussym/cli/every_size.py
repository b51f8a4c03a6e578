"""`gaussym derive` for a multilevel model whose sizes are left open."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gaussym.cli.forms import chosen_form
from gaussym.cli.lists import nested
from gaussym.cli.sources import Source
from gaussym.errors import ModelError, listing
from gaussym.printing.display import Displayed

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
    _check_options(source, model, keys)
    model = source.declared(model)
    supplied: dict[str, Any] = {name: x and nested(x) for name, x in given.items()}
    supplied |= {name: x for name, x in source.values.items() if name in supplied}
    if values := {name: x for name, x in source.values.items() if name not in supplied}:
        model = model.subs({k: _whole(x) if k in model.sizes else x for k, x in values.items()})
    if list(keys) == ["model"] and not (given or keep):
        return model
    names = {"observed": model.observed, "latent": model.latent}
    words = {word: x for word, x in names.items() if word not in model.variables}
    if supplied:
        model = model.given({x: v for word, v in supplied.items() for x in words.get(word, [word])})
    if keep:
        model = model.marginal([x for word in keep for x in words.get(word, [word])])
    if "information" in keys:
        return model.fisher_information()
    return model if "model" in keys else model.formulas([_PARTS[key] for key in keys] or None)


def _check_options(source: Source, model: Multilevel, keys: Sequence[str]) -> None:
    sizes = ",".join(f"{name}=3" for name in model.sizes)
    remedy = "give the size, as in -n 3" if sizes == "n=3" else f"give --size {sizes}"
    others = [f"--show {key}" for key in keys if key not in (*_PARTS, *_ALONE)]
    used = {"--do": source.do, "--unit-variances": source.unit_variances}
    others += [option for option, is_used in used.items() if is_used]
    others += ["--form steps"] if chosen_form() == "steps" else []
    if others:
        raise ModelError(f"formulas for every size do not take {listing(others)}; {remedy}")
    if keys[1:] and (alone := [key for key in keys if key in _ALONE]):
        raise ModelError(f"ask for {listing(alone)} in a command of its own, or {remedy}")


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.isdecimal() else value
