"""A routine in C99."""

from collections.abc import Iterator, Sequence
from itertools import count
from string import Template

from gaussym.output.code.export.routine import Routine, Underflow
from gaussym.output.code.export.statements import Language, Statement, statements
from gaussym.output.code.export.text import enclosed, file_text, opening_comment

C = Language(0, {"abs": "fabs({})", "is_finite": "(fabs({}) <= DBL_MAX)", "nan": "(double) NAN"})

# The time that optimizers take grows faster than the length of a function.
STATEMENTS_IN_A_PART = 200
MOST_DOUBLES_ON_THE_STACK = 8192

_OPENING = """\
int evaluate(const double *parameters, double *result);

It reads the parameters in the order below, and writes the result by rows. It returns 0 for
success, 1 if doubles give no result that can be trusted at these values, and 2 if memory runs
out. The two arrays must not overlap. Link with -lm.
"""

_INCLUDES = """\
#include <float.h>
#include <math.h>
#include <stdlib.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "the checks need infinities and NaN; compile this file without -ffast-math"
#endif
"""

_APART = """\
/* Compilers are much quicker on several short functions than on one long one. */
#ifdef __GNUC__
#define APART __attribute__((noinline))
#else
#define APART
#endif
"""

_UNDERFLOWED = Template("""\
/* Whether a product of the factors may have underflowed, by enough to spoil a polynomial. */
static int underflowed(const double *factors, const double *polynomials)
{
$exponents
    double below = 0, above = 0, least = 0, most = 0, limit;
    int k, any_small = 0;
    for (k = 0; k < $factors; k++)
        any_small |= fabs(factors[k]) < exp($lowest / $degree) && factors[k] != 0;
    if (!any_small) return 0;
    for (k = 0; k < $factors; k++) {
        const double size = factors[k] == 0 ? 0 : log(fabs(factors[k]));
        below += exponents[k] * fmin(size, 0);
        above += exponents[k] * fmax(size, 0);
        least = fmin(least, size);
        most = fmax(most, size);
    }
    if (least < log(DBL_MIN)) return 1;
    if (below >= $lowest) return 0;
    limit = exp($floor + fmin(above, $degree * most));
    for (k = 0; k < $polynomials; k++)
        if (fabs(polynomials[k]) < limit) return 1;
    return 0;
}
""")


def c_code(routine: Routine) -> str:
    """A file whose only external name is `evaluate`."""
    lines = ["/*", *opening_comment(" *", _OPENING, routine.layout, 0), " */", "", _INCLUDES]
    body = list(statements(routine.steps, routine.outputs, C))
    parts = [body[k : k + STATEMENTS_IN_A_PART] for k in range(0, len(body), STATEMENTS_IN_A_PART)]
    memory = _Memory(routine, parts)
    if len(parts) > 1:
        lines.append(_APART)
    for number, part in enumerate(parts, 1):
        kind = "APART static int" if len(parts) > 1 else "static int"
        lines += [f"{kind} part{number}(const double *p, double *work, double *result)", "{"]
        lines += [f"    {line}" for line in memory.part(part)]
        lines += ["}", ""]
    if routine.underflow:
        lines.append(_underflowed(routine.underflow))
    lines += ["int evaluate(const double *parameters, double *result)", "{"]
    return file_text([*lines, *_evaluate(routine, memory, len(parts)), "}"])


class _Memory:
    """The array `work`: the factors, the polynomials, and what one part leaves for a later one."""

    def __init__(self, routine: Routine, parts: Sequence[Sequence[Statement]]) -> None:
        self._cells = routine.cells
        factors, polynomials = (len(routine.outputs.get(x, ())) for x in ("factors", "polynomials"))
        self.starts = {"factors": 0, "polynomials": factors}
        handed_on: dict[str, None] = {}
        for part in parts:
            own = {x.target for x in part}
            handed_on |= {name: None for x in part for name in x.reads if name not in own}
        self._places = dict(zip(handed_on, count(factors + polynomials)))
        self.size = factors + polynomials + len(handed_on)

    def part(self, part: Sequence[Statement]) -> Iterator[str]:
        """The body of a function, which returns whether its conditions hold."""
        yield "int ok = 1;"
        yield "(void) p, (void) work, (void) result;"
        known = {x.target for x in part}
        for target, index, code, reads in part:
            for name in reads:
                if name not in known:
                    known.add(name)
                    yield f"const double {name} = work[{self._places[name]}];"
            if index is None:
                yield f"const double {target} = {code};"
                if target in self._places:
                    yield f"work[{self._places[target]}] = {target};"
            elif target == "conditions":
                yield f"ok &= {code};"
            elif target == "values":
                yield f"result[{self._cells[index][0]}] = {code};"
            else:
                yield f"work[{self.starts[target] + index}] = {code};"
        yield "return ok;"


def _evaluate(routine: Routine, memory: _Memory, parts: int) -> Iterator[str]:
    height, width = routine.layout.shape
    copies = [f"{{{cell}, {first}}}" for first, *others in routine.cells for cell in others]
    on_heap = memory.size > MOST_DOUBLES_ON_THE_STACK
    if copies:
        yield enclosed("    static const long copies[][2] = {", copies, "};")
    yield "    int ok = 1;"
    yield "    long k;"
    if on_heap:
        yield f"    double *work = (double *) malloc({memory.size} * sizeof(double));"
        yield "    if (!work) return 2;"
    elif parts:
        yield f"    double work[{memory.size}];" if memory.size else "    double *work = NULL;"
    else:
        yield "    (void) parameters;"
    if sum(map(len, routine.cells)) < height * width:
        yield f"    for (k = 0; k < {height * width}; k++) result[k] = 0;"
    for number in range(1, parts + 1):
        yield f"    ok &= part{number}(parameters, work, result);"
    if routine.underflow:
        yield f"    ok &= !underflowed(work, work + {memory.starts['polynomials']});"
    if on_heap:
        yield "    free(work);"
    if copies:
        yield f"    for (k = 0; k < {len(copies)}; k++)"
        yield "        result[copies[k][0]] = result[copies[k][1]];"
    yield f"    for (k = 0; k < {height * width}; k++) ok &= fabs(result[k]) <= DBL_MAX;"
    yield "    return !ok;"


def _underflowed(underflow: Underflow) -> str:
    return _UNDERFLOWED.substitute(
        underflow._asdict(),
        exponents=enclosed("    static const double exponents[] = {", underflow.exponents, "};"),
        factors=len(underflow.factors),
        polynomials=len(underflow.polynomials),
    )
