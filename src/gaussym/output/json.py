"""Read matrices, Gaussians and models from JSON, and write the last two.

docs/output.md describes the format.
"""

from typing import Any

from gaussym.algebra import BackendLike, Matrix, accepting, get_backend
from gaussym.arguments import read_names, read_size
from gaussym.errors import ModelError, unknown
from gaussym.expressions.formula import natural
from gaussym.model.declarations import Declarations
from gaussym.model.evidence import Evidence
from gaussym.model.gaussian import Gaussian
from gaussym.model.labels import Cell, Labels
from gaussym.model.model import Model
from gaussym.model.system import System
from gaussym.model.undirected_model import UndirectedModel
from gaussym.output.documents import (
    GAUSSIAN,
    MATRIX,
    MODEL,
    check_header,
    damaged,
    field,
    loads,
    names_in,
    read_reading,
)
from gaussym.output.stored import FormulaReader
from gaussym.output.stored_markup import markup_from_dict, markup_to_dict
from gaussym.output.stored_variables import families_from_dict, variables_to_dict
from gaussym.printing.json import (
    Document,
    entry_list,
    header,
    in_version_2,
    matrix_to_dict,
    parameter_lists,
    scalar_text,
    scalar_texts,
)
from gaussym.printing.reading import reading_to_dict
from gaussym.resources.budget import derivation
from gaussym.resources.progress import steps

__all__ = [
    "gaussian_from_dict",
    "gaussian_from_json",
    "gaussian_to_dict",
    "matrix_from_dict",
    "matrix_from_json",
    "matrix_to_dict",
    "model_from_dict",
    "model_from_json",
]

_EQUATIONS = ("structure", "error_covariance", "intercepts")
_ADDED = ("structure", "intercepts")
"""In an undirected model, these hold only the rows of its expressions."""
_CELLS = {"coefficient": 2, "covariance": 2, "rescaled covariance": 2, "intercept": 1}
"""How many variables name a cell of each kind."""


def matrix_from_json(text: str | bytes, backend: BackendLike = None) -> Matrix:
    return matrix_from_dict(loads(text), backend)


def gaussian_from_json(text: str | bytes, backend: BackendLike = None) -> Gaussian:
    """The saved Gaussian; a `Model` if it was one."""
    return gaussian_from_dict(loads(text), backend)


def model_from_json(text: str | bytes, backend: BackendLike = None) -> Model:
    return model_from_dict(loads(text), backend)


@derivation
def gaussian_to_dict(gaussian: Gaussian) -> Document:
    """A Gaussian or a model, as its equations. Nothing is derived."""
    system, evidence = gaussian.system, gaussian.evidence
    document = {
        **header("model" if isinstance(gaussian, Model) else "gaussian"),
        "names": list(system.names),
        **parameter_lists(*system.matrices, evidence.values),
        **_matrices_to_dict(system),
        **_declarations_to_dict(system.declarations),
        **variables_to_dict(system),
        **reading_to_dict(gaussian.reading),
    }
    if isinstance(gaussian, Model):
        return document | {
            "latent": list(gaussian.latent),
            "definitions": scalar_texts(gaussian.defined_scalars),
            "labels": {label: list(cell) for label, cell in gaussian.labels.cells.items()},
            "label_definitions": scalar_texts(gaussian.labels.definitions),
            "defaults": sorted(map(list, gaussian.defaults)),
            **markup_to_dict(gaussian.markup),
        }
    definitions = scalar_texts(gaussian.defined_scalars)
    return document | {
        "variables": list(gaussian.variables),
        "given": {x: scalar_text(evidence.values.scalar(i)) for i, x in enumerate(evidence.names)},
        "placeholders": sorted(evidence.placeholders),
        **({"definitions": definitions} if definitions else {}),
    }


@derivation
def matrix_from_dict(document: Any, backend: BackendLike = None) -> Matrix:
    """The matrix of `Matrix.to_dict`.

    >>> matrix_from_dict(Matrix([["a", 0]]).to_dict())
    [ a  0 ]
    """
    check_header(document, MATRIX)
    shape = [read_size(size, "a matrix's size") for size in field(document, "shape", list)]
    if len(shape) != 2:
        raise damaged("'shape' must hold the numbers of rows and of columns")
    rows, columns = (
        None if document.get(key) is None else names_in(document, key)
        for key in ("row_names", "column_names")
    )
    return _matrix(document, "entries", shape[0], shape[1], backend).named(rows, columns)


@derivation
def model_from_dict(document: Any, backend: BackendLike = None) -> Model:
    """The model of `Model.to_dict`."""
    check_header(document, MODEL)
    system, read = _system(document, backend), FormulaReader(backend)
    definitions, labels = read.scalars(document, "definitions"), None
    defaults = [_cell(cell, "defaults", system) for cell in field(document, "defaults", list)]
    if "labels" in document:
        cells = {k: _cell(x, "labels", system) for k, x in field(document, "labels", dict).items()}
        labels = Labels.of(cells, read.scalars(document, "label_definitions"))
    return Model(
        system, names_in(document, "latent"), definitions, defaults, labels, read_reading(document)
    )


@derivation
def gaussian_from_dict(document: Any, backend: BackendLike = None) -> Gaussian:
    """The Gaussian of `Gaussian.to_dict`; a `Model` if it was one."""
    if check_header(document, GAUSSIAN, MODEL) == MODEL:
        return model_from_dict(document, backend)
    system, read = _system(document, backend), FormulaReader(backend)
    variables, given = names_in(document, "variables"), field(document, "given", dict)
    read_names([*variables, *given], len(variables) + len(given), "variable")
    for name in sorted({*variables, *given}.difference(system.names)):
        raise ModelError(unknown("variable", name, system.names))
    cells = {(i, 0): read(text) for i, text in enumerate(given.values())}
    values = Matrix.from_entries((len(given), 1), cells, system.structure.backend)
    placeholders = frozenset(names_in(document, "placeholders"))
    evidence = Evidence(tuple(given), values, placeholders)
    if system.undirected and variables == system.names and not system.declarations.expressions:
        return UndirectedModel(system)
    definitions = read.scalars(document, "definitions") if "definitions" in document else {}
    return Gaussian(system, variables, evidence, read_reading(document), definitions)


def _cell(cell: Any, key: str, system: System) -> Cell:
    match cell:
        case [str(kind), *names] if len(names) == _CELLS.get(kind) and all(
            isinstance(name, str) and name in system.index for name in names
        ):
            return kind, *names
    raise damaged(f"{cell!r:.60} in {key!r} is no coefficient, covariance or intercept")


def _matrices_to_dict(system: System) -> Document:
    if system.undirected:
        precision, mean = map(entry_list, system.undirected)
        added = dict(zip(_ADDED, map(entry_list, system.added), strict=True))
        return in_version_2(**added) | {"version": 2, "precision": precision, "mean": mean}
    flat = [system.names[i] for i in system.flat_rows]
    equations = dict(zip(_EQUATIONS, map(entry_list, system.matrices), strict=True))
    return equations | in_version_2(flat=flat)


def _system(document: Document, backend: BackendLike) -> System:
    names = names_in(document, "names")
    if "precision" in document and document["format"] == GAUSSIAN:
        return _undirected(document, names, backend)
    flat = names_in(document, "flat") if "flat" in document else ()
    if strangers := [name for name in flat if name not in names]:
        raise damaged(f"{strangers[0]!r} in 'flat' is no variable")
    widths = (len(names), len(names), 1)
    matrices = (
        _matrix(document, key, len(names), width, backend)
        for key, width in zip(_EQUATIONS, widths, strict=True)
    )
    declarations = _declarations(document, backend)
    return System.checked(
        names, *matrices, stored=True, flat=map(names.index, flat), declarations=declarations
    )


def _undirected(document: Document, names: tuple[str, ...], backend: BackendLike) -> System:
    declarations = _declarations(document, backend)
    count = len(declarations.expressions.intersection(names))
    size = len(names) - count
    precision = _matrix(document, "precision", size, size, backend)
    mean = _matrix(document, "mean", size, 1, backend)
    added = (
        _matrix({key: []} | document, key, count, width, backend)
        for key, width in zip(_ADDED, (len(names), 1), strict=True)
    )
    system = System.from_precision(names[:size], precision, mean, declarations)
    return system.extended(names[size:], *added)


def _declarations_to_dict(declarations: Declarations) -> Document:
    return in_version_2(
        known=sorted(declarations.known, key=natural),
        positive=sorted(declarations.positive, key=natural),
        total_variances=scalar_texts(declarations.variances),
        units=sorted(declarations.units, key=natural),
    )


def _declarations(document: Document, backend: BackendLike) -> Declarations:
    known, positive, expressions, units = (
        frozenset(names_in(document, key) if key in document else ())
        for key in ("known", "positive", "expressions", "units")
    )
    markup = markup_from_dict(document, set(names_in(document, "names")))
    families = families_from_dict(document)
    read = FormulaReader(backend)
    variances = read.scalars(document, "total_variances") if "total_variances" in document else {}
    for name in variances.keys() - names_in(document, "names"):
        raise damaged(f"{name!r:.60} in 'total_variances' is no variable")
    return Declarations(
        known,
        variances=variances,
        units=units,
        markup=markup,
        families=families,
        expressions=expressions,
    ).adding(positive=positive)


def _matrix(document: Document, key: str, height: int, width: int, backend: BackendLike) -> Matrix:
    read, cells = FormulaReader(backend), {}
    for entry in steps(field(document, key, list), "reading"):
        match entry:
            case [i, j, str(text)] if type(i) is type(j) is int and (i, j) not in cells:
                cells[i, j] = read(text)
            case _:
                raise damaged(
                    f"{key!r} must hold [row, column, formula] once for each entry, "
                    f"not {entry!r:.60}"
                )
    matrix = Matrix.from_entries((height, width), cells, get_backend(backend))
    key = "absent_parameters"
    return accepting(matrix, names_in(document, key)) if key in document else matrix
