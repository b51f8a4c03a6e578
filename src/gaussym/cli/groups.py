"""A command on a file that holds several groups."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gaussym.arguments import group_tags
from gaussym.cli.lists import items
from gaussym.cli.results import as_json, distribution, quantity_key
from gaussym.cli.sources import Source
from gaussym.errors import ModelError
from gaussym.model.gaussian import Gaussian
from gaussym.printing.reading import reading_lines

if TYPE_CHECKING:
    from gaussym.groups.groups import Groups

_COMMANDS_FOR_ALL = ("identify", "information", "diagram")
_RESULTS_FOR_ALL = ("model", "information", "jacobian")


def answered(command: Callable[..., str], source: Source, arguments: dict[str, Any]) -> str:
    """A command's output: for one model, for all groups together, or for each group in turn."""
    name = click.get_current_context().command.name
    if name in _COMMANDS_FOR_ALL or (groups := source.groups) is None or _shows_all(arguments):
        return command(source, **arguments)
    from gaussym.groups.display import heading, heading_latex

    texts = {}
    for group, tag in zip(groups, group_tags(list(groups)), strict=True):
        own = {"output": _tagged(arguments["output"], tag)} if arguments.get("output") else {}
        try:
            texts[group] = command(source.member(group), **arguments | own)
        except ModelError as error:
            raise ModelError(
                f"in the group {group}, {error} (--in-group NAME asks about one group alone)"
            ) from None
        if own:
            texts[group] = f"wrote {own['output']}"
    if arguments.get("style") == "json":
        return as_json({"groups": {k: json.loads(x) for k, x in texts.items()}}, source.reading)
    if arguments.get("style") == "latex":
        return "\n\n".join(f"\\[ {heading_latex(groups, k)} \\]\n{x}" for k, x in texts.items())
    mark = "//" if arguments.get("language") in ("c", "stan") else "#"
    text = "\n\n".join(f"{mark} {heading(groups, k)}\n{x}" for k, x in texts.items())
    # The reading is said once, at the end; but each module of code keeps its own.
    for start in ("", "# ") if source.reading and name != "compile" else ():
        text = text.replace("\n".join(["", *reading_lines(source.reading, start)]), "")
    return text


def read_observations(text: str | None) -> dict[str, str] | list[str] | None:
    """The groups' sample sizes, as in 534,328 or mz=534,dz=328."""
    if text is None:
        return None
    pairs = [item.rpartition("=") for item in items(text)]
    if not any(equals for _, equals, _ in pairs):
        return [size for _, _, size in pairs]
    sizes = {name.strip(): size for name, _, size in pairs}
    if "" in sizes or len(sizes) < len(pairs):
        raise ModelError("in --observations, name each group once, as in a=100,b=100, or name none")
    return sizes


def side_by_side_distribution(
    source: Source, groups: Groups[Any], given: dict[str, str | None], keep: list[str]
) -> Gaussian:
    """One distribution of all groups' variables, after `--given` and `--keep`."""
    from gaussym.analysis.observation import Observation
    from gaussym.groups.pooled import side_by_side

    members = {name: distribution(source.member(name), given, keep) for name in groups}
    return side_by_side({k: Observation(x.marginal(x.variables)) for k, x in members.items()})


def _shows_all(arguments: dict[str, Any]) -> bool:
    """Whether `--show` names only results that the groups have together."""
    show = arguments.get("show")
    if not show or arguments.get("given") or arguments.get("keep"):
        return False
    words = [show] if isinstance(show, str) else show
    return all(quantity_key(word, ["model"]) in _RESULTS_FOR_ALL for word in words)


def _tagged(path: str, tag: str) -> str:
    """v.jax.py becomes v_mz.jax.py."""
    name = Path(path).name
    stem, dot, suffixes = name.partition(".")
    return path.removesuffix(name) + f"{stem}_{tag}{dot}{suffixes}"
