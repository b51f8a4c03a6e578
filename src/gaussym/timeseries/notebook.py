"""A process in a notebook."""

from collections.abc import Callable

from gaussym.errors import GaussymError
from gaussym.model.display.latex import model_latex
from gaussym.model.model import Model
from gaussym.printing.latex_names import name_latex
from gaussym.printing.notebook import for_notebook
from gaussym.printing.tables import stacked
from gaussym.timeseries.timeline import Timeline

MAX_STEPS = 20


def first_steps_latex(timeline: Timeline, unroll: Callable[[int], Model]) -> str | None:
    """The equations up to the second step that repeats. None leaves the process as text."""
    n = timeline.size(timeline.repeats_from + 1)
    if timeline.repeats_from - timeline.origin > MAX_STEPS:
        return None
    try:
        equations = model_latex(unroll(n), full=False)
    except GaussymError:
        return None
    title = rf"\text{{Process, shown for }} {name_latex(timeline.horizon)} = {n}"
    return for_notebook(stacked([title, equations]))
