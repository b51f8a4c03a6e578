"""Groups as JSON: each group's own document, and what belongs to all of them."""

from typing import Any

from gaussym.algebra import BackendLike, Scalar, get_backend
from gaussym.arguments import group_names
from gaussym.groups.named import NamedModels
from gaussym.model.gaussian import Gaussian
from gaussym.model.reading import Reading
from gaussym.output.documents import GROUPS, check_header, damaged, field, loads, read_reading
from gaussym.output.json import gaussian_from_dict
from gaussym.output.stored import FormulaReader
from gaussym.printing.json import Document, header, in_version_2, scalar_texts
from gaussym.printing.reading import reading_to_dict
from gaussym.resources.budget import derivation


@derivation
def groups_to_dict(groups: NamedModels[Any]) -> Document:
    members = [{"name": name, "model": model.to_dict()} for name, model in groups.items()]
    return {
        **header("groups"),
        **in_version_2(groups=members, sizes=groups.has_sizes and scalar_texts(groups.sizes)),
        "definitions": scalar_texts(groups.defined_scalars),
        **reading_to_dict(groups.reading),
    }


@derivation
def groups_from_json(
    text: str | bytes, backend: BackendLike
) -> tuple[dict[str, Gaussian], dict[str, Scalar], dict[str, Scalar] | None, Reading | None]:
    """The models, the definitions, the sizes and the reading."""
    document, backend = loads(text), get_backend(backend)
    check_header(document, GROUPS)
    read = FormulaReader(backend)
    items = field(document, "groups", list)
    if not items or not all(isinstance(item, dict) for item in items):
        raise damaged("'groups' must hold an object with a 'name' and a 'model' for each group")
    names = group_names(field(item, "name", str) for item in items)
    models = [gaussian_from_dict(field(item, "model", dict), backend) for item in items]
    sizes = read.scalars(document, "sizes") if "sizes" in document else None
    members = dict(zip(names, models, strict=True))
    return members, read.scalars(document, "definitions"), sizes, read_reading(document)
