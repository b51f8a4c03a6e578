"""lavaan's options on the command line."""

import re
from typing import Any

import click

_SWITCHES = {
    "std_lv": "fix the factors' variances, not their first loadings.",
    "orthogonal": "factors do not covary.",
    "orthogonal_x": "exogenous factors do not covary.",
    "orthogonal_y": "endogenous factors do not covary.",
    "meanstructure": "add the intercepts.",
    "int_ov_free": "observed intercepts are free.",
    "int_lv_free": "latent intercepts are free.",
    "marker_int_zero": "the markers' intercepts are 0.",
    "auto_fix_first": "fix first loadings at 1.",
    "auto_fix_single": "a sole indicator has no error.",
    "auto_var": "variances are free.",
    "auto_cov_lv_x": "exogenous factors covary.",
    "auto_cov_x": "and do so with exogenous observed variables.",
    "auto_cov_y": "the last outcomes' residuals covary.",
    "composites": "<~ is a composite, or else a formative factor.",
}
_VALUES = {
    "function": ("sem|cfa|growth|lavaan", "whose defaults hold.  [default: the script's, or sem]"),
    "fit": ("NAME|NUMBER", "which of an R script's fits."),
    "missing": ("METHOD", "ml and fiml add the intercepts."),
    "mimic": ("PROGRAM", "Mplus adds the intercepts."),
    "constraints": ("TEXT", "further == and := statements."),
}
GROUP_LISTS = {
    "groups": ("COUNT|NAME,…", "how many groups there are, or their names."),
    "group_equal": ("KIND,…", "what is equal in all groups: loadings, intercepts, residuals, …"),
    "group_partial": ("ROW,…", "rows that stay free, such as 'f =~ x2'."),
}
_BOTH = "loadings,intercepts"


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


OPTIONS = (
    *(
        click.option(flag(key), metavar=metavar, help=f"lavaan: {text}")
        for key, (metavar, text) in _VALUES.items()
    ),
    *(
        click.option(flag(key), metavar=metavar, multiple=True, help=f"lavaan: {text}")
        for key, (metavar, text) in GROUP_LISTS.items()
    ),
    click.option(
        "--effect-coding",
        is_flag=False,
        flag_value=_BOTH,
        metavar="[loadings|intercepts]",
        help="lavaan: loadings average 1, and intercepts 0.",
    ),
    *(
        click.option(f"{flag(key)}/{flag('no_' + key)}", default=None, help=f"lavaan: {text}")
        for key, text in _SWITCHES.items()
    ),
)


def take_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Remove the arguments of `OPTIONS`, and give those that were used as keywords."""
    given = {key: arguments.pop(key) for key in (*_VALUES, *_SWITCHES, "effect_coding")}
    if given["effect_coding"] is not None:
        given["effect_coding"] = given["effect_coding"].split(",")
    for key in GROUP_LISTS:
        given[key] = [x.strip() for value in arguments.pop(key) for x in value.split(",")] or None
    match given["groups"]:
        case [count] if re.fullmatch(r"-?[0-9]{1,9}", count):
            given["groups"] = int(count)
        case [name]:
            raise click.BadParameter(
                f"{name!r} is one name; give the count, as in 2, or every group's name, as in a,b",
                param_hint="--groups",
            )
    return {key: value for key, value in given.items() if value is not None}
