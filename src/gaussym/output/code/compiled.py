"""From formulas to fast numbers: a matrix as a NumPy function of its parameters."""

import inspect
import re
from collections.abc import Collection, Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaussym.algebra import Matrix, unify
from gaussym.algebra.evaluation import decimal_functions, precise
from gaussym.algebra.evaluation.program import Program
from gaussym.errors import ModelError
from gaussym.expressions.arrays import spread
from gaussym.output.code import array_runner, runtime
from gaussym.output.code.python import python_function
from gaussym.output.code.runtime import Layout, MatrixFunction
from gaussym.output.files import write_file
from gaussym.resources.budget import derivation, reserve
from gaussym.resources.progress import steps

BYTES_PER_STEP = 1_500  # most of it taken by Python's compiler

_SAVED_FILES = decimal_functions, precise, array_runner, runtime
_OWN_IMPORT = re.compile(r"^from gaussym\S* import (\([^)]*\)|.*)\n", re.MULTILINE)


class CompiledMatrix(MatrixFunction):
    """A matrix as a function of its `parameters`, given by keyword or in one mapping.

    Other names are ignored. Arrays broadcast, and their axes come before the matrix's two. An array
    under a family's name has one number for each member. Each entry is within a relative 10⁻⁹ of
    its exact value.

    >>> import gaussym as gs
    >>> f = gs.ar1(1).covariance().compile()
    >>> f(a=0.5, v2=4).tolist()
    [[4.0, 2.0], [2.0, 5.0]]
    >>> f({"a": [0.1, 0.2, 0.3], "v2": 4}).shape
    (3, 2, 2)
    """

    error = ModelError

    def __init__(self, layout: Layout, accepted: Collection[str] = ()) -> None:
        """The `accepted` names are the model's others, with which an array's family is whole."""
        reserve(BYTES_PER_STEP * len(layout.steps))
        code, layout = python_function(layout)
        # The code holds numbers, operators and numbered names only: no text of the user's.
        namespace: dict[str, Any] = {}
        exec(compile(code, "<compiled matrix>", "exec"), namespace)
        super().__init__(namespace["results"], layout)
        self._code, self._accepted = code, frozenset(accepted).union(layout.parameters)

    @property
    def source(self) -> str:
        """A module that needs only NumPy. Its `evaluate` is this function, raising ValueError."""
        support = "\n\n".join(_OWN_IMPORT.sub("", inspect.getsource(x)) for x in _SAVED_FILES)
        fields = "".join(f"    {k}={v!a},\n" for k, v in self._layout._asdict().items())
        return (
            '"""`evaluate` is a matrix as a function of its parameters. It needs only NumPy."""\n\n'
            f"{support}\n\n"
            f"# p0, p1, ... are the parameters, in the order of LAYOUT.\n{self._code}\n\n"
            f"LAYOUT = Layout(\n{fields})\nevaluate = MatrixFunction(results, LAYOUT)\n"
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write `source` to a file.

        >>> import gaussym as gs, pathlib, runpy, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gs.ar1(2).covariance().compile().save(path := pathlib.Path(folder, "covariance.py"))
        ...     runpy.run_path(path)["evaluate"](a=2, v2=3)[1, 1].item()
        15.0
        """
        write_file(path, self.source.encode(), "Python")

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledMatrix, (self._layout, self._accepted)

    def __repr__(self) -> str:
        return "<compiled {}×{} matrix of {}>".format(*self.shape, self.parameters)

    def _looked_up(self, given: Mapping[Any, Any]) -> list[Any]:
        try:
            return super()._looked_up(given)
        except ModelError:
            named = {str(getattr(key, "name", key)): value for key, value in given.items()}
        others = {key: value for key, value in named.items() if key not in self.parameters}
        return super()._looked_up(spread(others, self._accepted) | named)

    def _empty(self, shape: tuple[int, int]) -> NDArray[np.float64]:
        reserve(8 * shape[0] * shape[1])
        return super()._empty(shape)


@derivation
def compile_matrix(matrix: Matrix) -> CompiledMatrix:
    return CompiledMatrix(matrix_layout(matrix), matrix.accepted_parameters)


@derivation
def matrix_layout(matrix: Matrix) -> Layout:
    """The matrix as straight-line code, with common subexpressions shared."""
    height, width = matrix.shape
    reserve(16 * height * width)
    field, (values,) = unify(matrix)
    parameters = matrix.parameters
    cells = {i * width + j: x for i, row in enumerate(values.rows) for j, x in row.items()}
    distinct = list({id(x): x for x in [field.zero, *cells.values()]}.values())
    program = Program(field, parameters, distinct)
    computed = {id(x): program.entry(x) for x in steps(distinct, "compiling")}
    instructions, renumbered = program.steps.pruned([*computed.values(), *program.exponents])
    exponents = {renumbered[step]: exponent for step, exponent in program.exponents.items()}
    results = sorted({*(renumbered[k] for k in computed.values()), *exponents})
    place = {step: k for k, step in enumerate(results)}
    return Layout(
        parameters,
        matrix.shape,
        matrix.row_names,
        matrix.column_names,
        steps=tuple(instructions),
        results=tuple(results),
        cells=tuple(cells),
        sources=tuple(place[renumbered[computed[id(x)]]] for x in cells.values()),
        zero=place[renumbered[computed[id(field.zero)]]],
        factors=tuple((place[step], exponent) for step, exponent in exponents.items()),
        degree=max(1, *(bound.degree for bound in program.steps.bounds.values())),
    )
