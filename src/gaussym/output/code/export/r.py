"""A routine in base R."""

from collections.abc import Iterable, Sequence
from string import Template

from gaussym.output.code.export.routine import Routine
from gaussym.output.code.export.statements import Language, statements
from gaussym.output.code.export.text import (
    FAILURE,
    code_point,
    enclosed,
    file_text,
    opening_comment,
)

R = Language(
    1,
    {
        "is_finite": "is.finite({})",
        "erfc": "(2 * stats::pnorm(-sqrt(2) * ({})))",
        "power": "(({})^({}))",
        "nan": "NaN",
    },
)

_OPENING = """\
evaluate(list(name = value, ...)) gives a matrix. Other names in the list are ignored.
It stops if doubles give no result that can be trusted at these values.
"""

_UNDERFLOWED = Template("""\
  # Whether a product of the factors may have underflowed, by enough to spoil a polynomial.
  underflowed <- function(factors, polynomials) {
$exponents
    sizes <- ifelse(factors == 0, 0, log(abs(factors)))
    below <- max(sum(exponents * pmin(sizes, 0)), $degree * min(sizes, 0))
    above <- min(sum(exponents * pmax(sizes, 0)), $degree * max(sizes, 0))
    is_spoiled <- below < $lowest && any(abs(polynomials) < exp($floor + above))
    is_spoiled || min(sizes) < log(.Machine$$double.xmin)
  }
""")

_FUNCTION = Template("""\
  read <- function(given) {
    given <- as.list(given)
    keys <- as.character(names(given))
    # In the C locale, R does not know that a script's names are in UTF-8.
    as_utf8 <- iconv(keys, "UTF-8", "UTF-8")
    keys <- ifelse(as_utf8 %in% parameters & !keys %in% parameters, as_utf8, keys)
    found <- match(parameters, keys)
    refuse <- function(is_bad, problem) {
      shown <- toString(encodeString(parameters[is_bad], quote = '"'), width = 200)
      if (any(is_bad)) stop(sprintf(problem, shown), call. = FALSE)
    }
    refuse(is.na(found), "no number is given for %s; add it to the list")
    refuse(parameters %in% keys[duplicated(keys)], "%s is given twice; keep one")
    is_number <- function(x) is.numeric(x) && length(x) == 1 && is.finite(x)
    refuse(!vapply(given[found], is_number, NA), "the value of %s must be one finite number")
    vapply(given[found], as.double, 0, USE.NAMES = FALSE)
  }

  function(values = list()) {
    work <- new.env()
    work$$p <- read(values)
$outputs
    suppressWarnings(eval(steps, work))
    ok <- all(work$$conditions, is.finite(work$$values))$underflow
    if (!isTRUE(ok)) {
      stop(
        "no result can be trusted at these values: ",
        "$failure"
      )
    }
    result <- numeric($height * $width)
    result[cells] <- work$$values[sources]
    matrix(result, $height, $width, byrow = TRUE, dimnames = list(rows, columns))
  }
}, new.env(parent = baseenv()))""")


def r_code(routine: Routine) -> str:
    """A script that defines `evaluate` and nothing else."""
    layout, underflow = routine.layout, routine.underflow
    cells, sources = routine.placement
    lines = [
        *opening_comment("#", _OPENING, layout, 1),
        "",
        "evaluate <- local({",
        _names("parameters", layout.parameters),
        _names("rows", layout.row_names),
        _names("columns", layout.column_names),
        _vector("  cells", (k + 1 for k in cells)),
        _vector("  sources", (k + 1 for k in sources)),
        "",
        "  # Quoted, since R can take minutes to byte-compile a long function.",
        "  steps <- quote({",
        *(f"    {x.place} <- {x.code}" for x in statements(routine.steps, routine.outputs, R)),
        "  })",
        "",
    ]
    if underflow:
        exponents = _vector("    exponents", underflow.exponents)
        lines.append(_UNDERFLOWED.substitute(underflow._asdict(), exponents=exponents))
    outputs = [
        f"    work${name} <- {'logical' if name == 'conditions' else 'numeric'}({len(steps)})"
        for name, steps in routine.outputs.items()
    ]
    function = _FUNCTION.substitute(
        outputs="\n".join(outputs),
        underflow=" &&\n      !underflowed(work$factors, work$polynomials)" if underflow else "",
        failure=FAILURE,
        height=layout.shape[0],
        width=layout.shape[1],
    )
    return file_text([*lines, function])


def _vector(name: str, items: Iterable[object]) -> str:
    return enclosed(f"{name} <- c(", items, ")")


def _names(variable: str, names: Sequence[str] | None) -> str:
    if not names:
        return f"  {variable} <- character()"
    return _vector(f"  {variable}", ('"' + "".join(map(_character, x)) + '"' for x in names))


def _character(c: str) -> str:
    """A character within a string, in ASCII."""
    if c.isascii() and c.isprintable() and c not in '"\\':
        return c
    # R's strings cannot hold NUL or half a surrogate pair, so there the name has the escape itself.
    is_possible = c != "\0" and not "\ud800" <= c <= "\udfff"
    return code_point(c) if is_possible else "\\" + code_point(c)
