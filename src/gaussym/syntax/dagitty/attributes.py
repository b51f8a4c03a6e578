"""The attributes that mean something in a model. As in dagitty, any others are passed over."""

import re
from difflib import get_close_matches

from gaussym.algebra import BackendLike, Scalar, to_tree
from gaussym.errors import GaussymError
from gaussym.expressions.tree import Node, Symbol, located, with_position
from gaussym.model.markup import ROLES, Point
from gaussym.syntax.dagitty.graph import Attributes

_NUMBER = r"\s*([-+]?(?:[0-9]{1,20}(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]{1,2})?)\s*"
_POINT = re.compile(rf"{_NUMBER},{_NUMBER}!?")
_MISSING = ("NA", "NaN")
"""What R writes for a coefficient that has no value."""

_FOR_VARIABLES = ("latent", "eps", *ROLES)
_IN_FORMULAS = ("latent", "unobserved", "beta", "eps")


def check_keys(attributes: Attributes, *, of_arrow: bool) -> None:
    """Refuse what would silently give other formulas than those that were meant."""
    for name, (key, _) in attributes.items():
        if of_arrow and name in _FOR_VARIABLES:
            example = "eps=2" if name == "eps" else name
            raise located(
                key.position,
                f"{key.text} is for a variable, but here it follows an arrow; give the variable a "
                f"statement of its own, as in x [{example}]",
            )
        if not of_arrow and name == "beta":
            raise located(
                key.position,
                "beta is for an arrow, as in x -> y [beta=0.5]; a variable takes its error "
                "variance, as in y [eps=2]",
            )
        if name not in (*_IN_FORMULAS, *ROLES, "pos", "observed"):
            for meant in get_close_matches(name.lower(), _IN_FORMULAS, n=1, cutoff=0.8):
                message = f"unknown attribute {name!r}; write {meant}, or remove it"
                raise located(key.position, message)


def is_marked(attributes: Attributes, name: str) -> bool:
    """Whether a variable has a mark such as `latent`."""
    if name not in attributes:
        return False
    key, value = attributes[name]
    if value and value.text.lower() not in ("1", "true", "t", "yes"):
        raise located(key.position, f"{key.text} takes no value; write it alone, or leave it out")
    return True


def point(attributes: Attributes) -> Point | None:
    """The value of `pos`, if it is there."""
    if "pos" not in attributes:
        return None
    key, value = attributes["pos"]
    if value and value.text.replace(" ", "") in (f"{x},{x}" for x in _MISSING):
        return None
    if not (found := value and _POINT.fullmatch(value.text)):
        raise located(key.position, 'pos takes two numbers in quotes, as in pos="0.5,-1"')
    return float(found[1]), float(found[2])


def formula(
    attributes: Attributes, name: str, backend: BackendLike, *, is_variance: bool = False
) -> Node | None:
    """The value of `beta` or `eps`, if it has one: a number, a name, or a formula in quotes."""
    if name not in attributes:
        return None
    key, value = attributes[name]
    remedy = f"write a number or a name, as in {name}=0.5 or {name}=a"
    if value is None or value.text.lstrip("-").lower() == "inf":
        raise located(key.position, f"{name} needs a finite value; {remedy}")
    if value.text in _MISSING:
        return None
    try:
        tree = to_tree(value.text)
        constant = None if isinstance(tree, Symbol) else Scalar(tree, backend).constant
    except GaussymError as error:
        raise type(error)(with_position(value.position, f"{error}; {remedy}")) from None
    if is_variance and constant is not None and constant < 0:
        raise located(value.position, "this variance is negative; it must be 0 or more")
    return tree
