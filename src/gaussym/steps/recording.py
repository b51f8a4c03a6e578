"""The two ends of a derivation in steps: a fresh reader, and the result that is kept of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from gaussym.algebra import DomainMatrix, SingularError
from gaussym.arguments import Names
from gaussym.errors import SingularMatrixError
from gaussym.model.correlation import variance_parameters
from gaussym.model.gaussian import Gaussian
from gaussym.steps.graph import Derivation
from gaussym.steps.reading import Reader
from gaussym.steps.result import Steps


class Recording(Reader):
    """A reader for one question about a Gaussian."""

    def __init__(self, gaussian: Gaussian) -> None:
        super().__init__(gaussian.backend)
        self._gaussian = gaussian

    def result(
        self, label: str, matrix: DomainMatrix[int], rows: Names = None, columns: Names = None
    ) -> Steps:
        gaussian = self._gaussian
        cells = {(i, j): row[j] for i, row in enumerate(matrix.rows) for j in sorted(row)}
        return Steps(
            Derivation.of(self.domain.steps, cells, self.variances, self.stable),
            label,
            (matrix.height, matrix.width),
            rows or None,
            columns or None,
            gaussian.backend,
            gaussian.accepted_parameters,
            variance_parameters(gaussian.system) if label == "corr" else frozenset(),
        )

    def symmetric(self, label: str, matrix: DomainMatrix[int]) -> Steps:
        """A result with a row and a column for each variable."""
        return self.result(label, matrix, self._gaussian.variables, self._gaussian.variables)

    def column(self, label: str, entries: list[int], names: Names = None) -> Steps:
        rows = [{0: x} if x else {} for x in entries]
        return self.result(label, DomainMatrix(self.domain, rows, 1), names)


@contextmanager
def recording(gaussian: Gaussian) -> Iterator[Recording]:
    try:
        yield Recording(gaussian)
    except SingularError:
        raise SingularMatrixError(
            "a matrix that must be inverted is singular; check the errors' covariances, and "
            "any values that were put in"
        ) from None
