"""Estimands as `gaussym identify --estimands` prints them."""

from typing import Any

from gaussym.analysis.identification import Identification
from gaussym.estimands.questions import Estimand, estimands, identified_texts
from gaussym.printing.expressions import expression_source, expression_text
from gaussym.printing.json import Document
from gaussym.printing.notation import printable
from gaussym.printing.text import line_width, wrapped
from gaussym.steps.result import Steps

_INDENT = "  "


def estimands_text(found: Identification) -> str:
    """A line for each formula or polynomial, and the steps of a long one below its name."""
    lines = ["Estimands"]
    for text, (formula, is_polynomial) in _estimands(found).items():
        name = _INDENT + printable(text)
        if formula is None:
            lines.append(f"{name} is undecided")
        elif isinstance(formula, Steps):
            lines.append(f"{name} is a root of the polynomial in" if is_polynomial else name + ":")
            lines += [2 * _INDENT + line for line in formula.text().splitlines()]
        else:
            line = f"{name} {'is a root of' if is_polynomial else '='} {expression_text(formula)}"
            first, *rest = wrapped(line.lstrip(), line_width(None) - 3 * len(_INDENT))
            lines += [_INDENT + first, *(3 * _INDENT + part for part in rest)]
    return "\n".join(lines if len(lines) > 1 else ["There are no estimands."])


def estimands_to_dict(found: Identification) -> Document:
    """By name, a `formula` or a `polynomial`, as text or as steps; or null if it is undecided."""
    entries: dict[str, Any] = {}
    for text, (formula, is_polynomial) in _estimands(found).items():
        entries[text] = None
        if formula is not None:
            value = formula.to_dict() if isinstance(formula, Steps) else expression_source(formula)
            entries[text] = {"polynomial" if is_polynomial else "formula": value}
    return {"estimands": entries}


def _estimands(found: Identification) -> dict[str, Estimand]:
    observation = found._observation
    texts = identified_texts(observation, found)
    return estimands(observation, {x: observation.expression(x) for x in texts})
