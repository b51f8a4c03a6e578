"""A routine as a JAX function."""

from collections.abc import Iterator, Mapping, Sequence
from string import Template

from gaussym.output.code.export.routine import Routine
from gaussym.output.code.export.statements import Language, statements
from gaussym.output.code.export.table import tabulated
from gaussym.output.code.export.text import enclosed, file_text, legend

_FUNCTIONS = ("abs", "sqrt", "exp", "log", "sin", "cos", "sinh", "cosh", "tanh", "arctan")
JAX = Language(
    0,
    {
        **{name: f"jnp.{name}({{}})" for name in _FUNCTIONS},
        "power": "jnp.power({}, {})",
        "erfc": "lax.erfc({})",
        "is_finite": "jnp.isfinite({})",
        "nan": "jnp.nan",
    },
)

# JAX traces and compiles each operation that is written out, but the body of a loop only once.
MOST_STEPS_WRITTEN_OUT = 200

_OPENING = '''\
"""`evaluate` is a matrix as a function of its parameters, for `jax.grad`, `jit` and `vmap`.

It is NaN if doubles give no result that can be trusted at these values. Its checks are those of
doubles, so importing this module turns on JAX's 64-bit mode.
"""
'''

_IMPORTS = """
from unicodedata import normalize

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)
"""

_RUN = '''

def _run(p, operations, numbers, size, steps):
    """The memory after the steps: each an operation, the places of x and y, and its own place."""
    branches = [lambda x, y, f=f: jnp.float64(f(x, y)) for f in operations]

    def step(work, row):
        operation, x, y, place = row
        return work.at[place].set(lax.switch(operation, branches, work[x], work[y])), None

    work = jnp.concatenate([p, jnp.array(numbers, float), jnp.zeros(size - len(p) - len(numbers))])
    return lax.scan(step, work, np.array(steps, np.uint32).reshape(-1, 4))[0] if steps else work'''

_UNDERFLOWED = Template('''

def _underflowed(factors, polynomials):
    """Whether a product of the factors may have underflowed, by enough to spoil a polynomial."""
$exponents
    sizes = jnp.where(factors == 0, 0, jnp.log(jnp.abs(factors)))
    small, large = jnp.minimum(sizes, 0), jnp.maximum(sizes, 0)
    below = jnp.maximum(exponents @ small, $degree * small.min())
    above = jnp.minimum(exponents @ large, $degree * large.max())
    # JAX may take a subnormal number for 0, so only its bits tell.
    bits = lax.bitcast_convert_type(factors, jnp.int64) & (2**63 - 1)
    is_spoiled = (below < $lowest) & (jnp.abs(polynomials) < jnp.exp($floor + above)).any()
    return is_spoiled | ((0 < bits) & (bits < 2**52)).any()''')

_FUNCTION = Template('''

@jax.jit
def _matrix(p):
    values = _values(p)["values"]
    checks = _checks(lax.stop_gradient(p))
    ok = jnp.isfinite(values).all() & checks["conditions"].all()$underflow
    result = jnp.zeros(SHAPE[0] * SHAPE[1]).at[_CELLS].set(values[_SOURCES])
    # A product, unlike a choice, makes the derivatives NaN too.
    return result.reshape(SHAPE) * jnp.where(ok, 1.0, jnp.nan)


def evaluate(values=None, /, **named):
    """The matrix at values given by keyword, in one mapping, or as a vector in their order.

    Other names are ignored. Arrays broadcast, and their axes come before the matrix's two.
    """
    if not jax.config.jax_enable_x64:
        raise ValueError('evaluate needs doubles; call jax.config.update("jax_enable_x64", True)')
    if values is None or hasattr(values, "keys"):
        p = _stacked({**({} if values is None else values), **named})
    else:
        p = jnp.asarray(values, float)
        if named or p.shape[-1:] != (len(PARAMETERS),):
            raise ValueError(f"give the values by name, or as one vector of {len(PARAMETERS)}")
    function = _matrix
    for _ in p.shape[:-1]:
        function = jax.vmap(function)
    return function(p)


def _stacked(given):
    for name in PARAMETERS:
        # Python respells some keywords.
        if (keyword := normalize("NFKC", name)) in given and keyword not in PARAMETERS:
            given.setdefault(name, given[keyword])
        if name not in given:
            raise ValueError(f"no number is given for {name!r}; add it to the values")
    point = [given[name] for name in PARAMETERS]
    if all(isinstance(x, (int, float)) for x in point):
        return np.array(point, float)
    return jnp.stack(jnp.broadcast_arrays(*(jnp.asarray(x, float) for x in point)), axis=-1)''')


def jax_code(routine: Routine) -> str:
    """A module that needs only JAX."""
    layout, underflow = routine.layout, routine.underflow
    cells, sources = routine.placement
    lines = [
        _OPENING,
        *(f"# {line}" for line in legend(layout, 0)),
        _IMPORTS,
        enclosed("PARAMETERS = tuple([", map(ascii, layout.parameters), "])"),
        f"SHAPE = {layout.shape}",
        enclosed("_CELLS = np.array([", cells, "], int)"),
        enclosed("_SOURCES = np.array([", sources, "], int)"),
    ]
    is_long = len(routine.steps) > MOST_STEPS_WRITTEN_OUT
    if is_long:
        lines.append(_RUN)
    # The checks are a function of their own, so that derivatives do not pass through them.
    checks = routine.outputs
    values = {"values": checks.pop("values")}
    for name, outputs in ("_values", values), ("_checks", checks):
        lines += [
            "",
            "",
            f"def {name}(p):",
            *(_loop if is_long else _written_out)(routine, outputs),
        ]
    if underflow:
        exponents = enclosed("    exponents = jnp.array([", underflow.exponents, "], float)")
        lines.append(_UNDERFLOWED.substitute(underflow._asdict(), exponents=exponents))
    test = '\n    ok &= ~_underflowed(checks["factors"], checks["polynomials"])'
    return file_text([*lines, _FUNCTION.substitute(underflow=test if underflow else "")])


def _written_out(routine: Routine, outputs: Mapping[str, Sequence[int]]) -> Iterator[str]:
    for name, steps in outputs.items():
        yield f"    {name} = [None] * {len(steps)}"
    for x in statements(routine.steps, outputs, JAX):
        yield f"    {x.place} = {x.code}"
    yield "    return {"
    for name in outputs:
        yield f'        "{name}": jnp.array({name}, float),'
    yield "    }"


def _loop(routine: Routine, outputs: Mapping[str, Sequence[int]]) -> Iterator[str]:
    table = tabulated(routine, outputs, JAX)
    yield enclosed("    operations = [", (f"lambda x, y: {x}" for x in table.operations), "]")
    yield enclosed("    numbers = [", table.numbers, "]")
    yield enclosed("    steps = [", (k for row in table.rows for k in row), "]")
    yield f"    work = _run(p, operations, numbers, {table.size}, steps)"
    yield "    return {"
    for name, places in table.outputs.items():
        yield enclosed(f'        "{name}": work[np.array([', places, "], int)],")
    yield "    }"
