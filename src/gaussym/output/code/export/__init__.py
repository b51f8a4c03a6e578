"""A program as source code that defines `evaluate`, in Python, JAX, R, C or Stan."""

from collections.abc import Callable

from gaussym.algebra import Matrix
from gaussym.errors import ModelError, unknown
from gaussym.output.code.compiled import CompiledMatrix, matrix_layout
from gaussym.output.code.export.c import c_code
from gaussym.output.code.export.jax import jax_code
from gaussym.output.code.export.r import r_code
from gaussym.output.code.export.routine import Routine, plain_routine
from gaussym.output.code.export.stan import stan_code, stan_function
from gaussym.output.code.runtime import Layout
from gaussym.resources.budget import derivation, reserve

BYTES_PER_STEP = 1_000

_EMITTERS: dict[str, Callable[[Routine], str]] = {
    "jax": jax_code,
    "r": r_code,
    "c": c_code,
    "stan": stan_code,
    "stanfunctions": stan_function,
}
LANGUAGES = ("python", *_EMITTERS)


@derivation
def code(layout: Layout, language: str) -> str:
    """The source of a file that computes the layout's matrix."""
    language = read_language(language)
    if language == "python":
        return CompiledMatrix(layout).source
    reserve(BYTES_PER_STEP * len(layout.steps))
    return _EMITTERS[language](plain_routine(layout))


@derivation
def matrix_code(matrix: Matrix, language: str) -> str:
    language = read_language(language)  # a misspelling is refused before the work
    return code(matrix_layout(matrix), language)


def read_language(language: object) -> str:
    if not isinstance(language, str) or language.lower() not in LANGUAGES:
        raise ModelError(unknown("language", language, LANGUAGES))
    return language.lower()
