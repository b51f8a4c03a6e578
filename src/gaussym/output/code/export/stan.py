"""A routine as a Stan function."""

from collections.abc import Iterator, Sequence
from string import Template
from textwrap import indent

from gaussym.output.code.export.routine import Routine
from gaussym.output.code.export.statements import Language, statements
from gaussym.output.code.export.table import tabulated
from gaussym.output.code.export.text import FAILURE, enclosed, file_text, opening_comment

STAN = Language(1, {"is_finite": "(abs({}) < positive_infinity())", "nan": "not_a_number()"})

# Each operation is a template in C++, so a long function takes far longer to build than to run.
MOST_STEPS_WRITTEN_OUT = 1000
LONGEST_LITERAL = 4000  # stanc recurses on an array's items

_OPENING = """\
matrix evaluate(vector p) takes the parameters in the order below.
It rejects if doubles give no result that can be trusted at these values.
"""

_UNDERFLOWED = Template("""\
  {
    // A product of the factors may have underflowed, by enough to spoil a polynomial.
$exponents
    real below = 0, above = 0, least = 0, most = 0;
    for (k in 1:size(factors)) {
      real log_size = factors[k] == 0 ? 0 : log(abs(factors[k]));
      if (log_size < 0) below += exponents[k] * log_size;
      if (log_size > 0) above += exponents[k] * log_size;
      least = fmin(least, log_size);
      most = fmax(most, log_size);
    }
    if (least < log(2.2250738585072014e-308)) ok = 0;
    if (fmax(below, $degree * least) < $lowest) {
      real limit = $floor + fmin(above, $degree * most);
      for (polynomial in polynomials) ok = ok && polynomial != 0 && log(abs(polynomial)) >= limit;
    }
  }""")

_ENDING = Template("""\
  for (condition in conditions) ok = ok && condition == 1;
  for (value in values) ok = ok && !is_inf(value) && !is_nan(value);
  if (!ok) {
    reject("evaluate: no result can be trusted at these values: ",
           "$failure");
  }
  for (k in 1:size(cells)) result[cells[k]] = values[sources[k]];
  return to_matrix(result, $width, $height)';
}""")


def stan_code(routine: Routine) -> str:
    """A `functions` block, to include at the top of a model."""
    return f"functions {{\n{indent(stan_function(routine), '  ')}}}\n"


def stan_function(routine: Routine) -> str:
    """The function alone, to include within a model's own `functions` block."""
    layout, underflow = routine.layout, routine.underflow
    (height, width), count = layout.shape, len(layout.parameters)
    cells, sources = routine.placement
    is_long = len(routine.steps) > MOST_STEPS_WRITTEN_OUT
    lines = [
        *opening_comment("//", _OPENING, layout, 1),
        "matrix evaluate(vector p) {",
        f'  if (rows(p) != {count}) reject("evaluate: p needs {count} entries, not ", rows(p));',
        "  int ok = 1;",
        f"  vector[{height * width}] result = rep_vector(0, {height * width});",
        _integers("  ", "cells", [k + 1 for k in cells]),
        _integers("  ", "sources", [k + 1 for k in sources]),
        *(f"  array[{len(steps)}] real {name};" for name, steps in routine.outputs.items()),
        *(_loop(routine) if is_long else _written_out(routine)),
    ]
    if underflow:
        exponents = _integers("    ", "exponents", underflow.exponents)
        lines.append(_UNDERFLOWED.substitute(underflow._asdict(), exponents=exponents))
    return file_text([*lines, _ENDING.substitute(failure=FAILURE, height=height, width=width)])


def _written_out(routine: Routine) -> Iterator[str]:
    for x in statements(routine.steps, routine.outputs, STAN):
        yield f"  {'real ' if x.subscript is None else ''}{x.place} = {x.code};"


def _loop(routine: Routine) -> Iterator[str]:
    table = tabulated(routine, routine.outputs, STAN)
    count = len(routine.layout.parameters)
    yield "  // Each step is four numbers: an operation, the places of x and y, and its own place."
    yield _integers("  ", "steps", [k for row in table.rows for k in row])
    yield f"  array[{table.size}] real work;"
    yield f"  work[1:{count}] = to_array_1d(p);"
    yield from _filled("  work", table.numbers, start=count)
    yield f"  for (k in 1:{len(table.rows)}) {{"
    yield "    int operation = steps[4 * k - 3], place = steps[4 * k];"
    yield "    real x = work[steps[4 * k - 2]], y = work[steps[4 * k - 1]];"
    for number, code in enumerate(table.operations, 1):
        yield f"    {'else ' if number > 1 else ''}if (operation == {number}) work[place] = {code};"
    yield "  }"
    for name, places in table.outputs.items():
        yield from _filled(f"  {name}", places, taken_from="work")


def _integers(margin: str, name: str, items: Sequence[int]) -> str:
    declaration = f"{margin}array[{len(items)}] int {name}"
    if 0 < len(items) <= LONGEST_LITERAL:
        return enclosed(f"{declaration} = {{", items, "};")
    return "\n".join([f"{declaration};", *_filled(margin + name, items)])


def _filled(
    array: str, items: Sequence[object], start: int = 0, taken_from: str = ""
) -> Iterator[str]:
    """Statements that put items into an array after `start`, or another's entries at them."""
    opening, closing = (f"{taken_from}[{{", "}];") if taken_from else ("{", "};")
    for k in range(0, len(items), LONGEST_LITERAL):
        part = items[k : k + LONGEST_LITERAL]
        places = f"{start + k + 1}:{start + k + len(part)}"
        yield enclosed(f"{array}[{places}] = {opening}", part, closing)
