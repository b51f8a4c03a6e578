"""Write reference.md from the docstrings: uv run python docs/write_reference.py"""

import inspect
import re
from functools import cached_property
from pathlib import Path

import gaussym as gs

PAGE = Path(__file__).with_name("reference.md")

INTRODUCTION = """\
# Reference

Every public name, after `import gaussym as gs`. `help()` on any of them gives the whole docstring,
with an example. `uv run python docs/write_reference.py` writes this page from the docstrings.

- A method that gives one formula gives a SymPy expression, `Expr`. Its twin, whose name ends in
  `_scalar`, gives a `Scalar`, which is quicker to go on computing with. A formula in the time, in
  matrix symbols or in unexpanded squares is no `Scalar`, and so has no twin.
- A value can be a number, a formula as text, a SymPy expression or a `Scalar`.
- A subclass also has the methods of the class in brackets after it.
- A `Distribution` is a `Gaussian` or, from matrix symbols, an `AbstractGaussian`. A `Document` is a
  dictionary of plain data, and a `Formula` is the terms of a numerator and a denominator.
"""

# Each topic has the names that these packages define. Errors have a topic of their own.
TOPICS = {
    "Models": (
        "model.gaussian",
        "model.model",
        "model.undirected_model",
        "groups",
        "model.reading",
        "model.markup",
        "builders",
        "syntax",
    ),
    "Answers to questions": ("analysis", "estimands", "limits"),
    "Fitting": ("fitting",),
    "Steps": ("steps",),
    "Time series": ("timeseries", "model.condition"),
    "Every size": ("multilevel",),
    "Bayes and filtering": ("bayes",),
    "Matrices and formulas": (
        "algebra.matrix",
        "algebra.scalar",
        "algebra.constructors",
        "algebra.short",
    ),
    "Output": ("printing", "output", "algebra.compiled_scalar"),
    "Backends and limits": ("algebra.backend", "algebra.registry", "comparison", "resources"),
}

# Users call these classes. The others come from functions and methods.
CONSTRUCTED = {
    "BayesianRegression",
    "Groups",
    "KalmanFilter",
    "Matrix",
    "NormalMean",
    "QuadraticForm",
    "Scalar",
}


def public():
    """The classes and functions that `gaussym` exports, by name."""
    values = {name: getattr(gs, name) for name in gs.__all__}
    return {name: value for name, value in values.items() if not inspect.ismodule(value)}


def own_classes(cls):
    """The class, and those of its bases in gaussym that have no section of their own."""
    exported = public().values()
    bases = (base for base in cls.__mro__[1:] if base not in exported)
    return [cls, *(base for base in bases if base.__module__.startswith("gaussym"))]


def members(cls):
    """The public methods and properties of a class, but for those of an exported base class."""
    found = {}
    for base in own_classes(cls):
        for name, member in vars(base).items():
            if function_of(member) and not name.startswith("_") and is_for_users(member):
                found.setdefault(name, member)
    return found


def function_of(member):
    """The function behind a method or a property; None for any other attribute."""
    for attribute in ("fget", "func", "__func__"):
        member = getattr(member, attribute, member)
    return member if inspect.isfunction(member) else None


def is_for_users(member):
    return not (function_of(member).__doc__ or "").startswith("For gaussym's own use")


def is_property(member):
    return isinstance(member, property | cached_property)


def summary(documented):
    """The first paragraph of a docstring, as one line of Markdown."""
    paragraph = " ".join((documented.__doc__ or "").split("\n\n")[0].split())
    # The odd pieces are code, which Markdown shows as it is.
    pieces = paragraph.split("`")
    pieces[::2] = [re.sub(r"[*<\\]", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def arguments(function):
    """The signature without types, and without self."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "cls")]
    return str(inspect.Signature(bare))


def result(function):
    """The type of what a function gives, without the names of modules."""
    annotation = inspect.signature(function).return_annotation
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return "" if text == "None" else " → `{}`".format(re.sub(r"\b(\w+\.)+|['~]", "", text))


def line(name, member):
    function = function_of(member)
    call = name if is_property(member) else name + arguments(function)
    return f"- `{call}`{result(function)}: {summary(function)}"


def section(name, cls):
    """A class: how it is built, its fields, and a line for each method."""
    bases = [f"`{base.__name__}`" for base in cls.__mro__[1:] if base in public().values()]
    annotated = (field for base in own_classes(cls) for field in inspect.get_annotations(base))
    fields = [field for field in annotated if not field.startswith("_")]
    text = summary(cls) + (f" Fields: `{'`, `'.join(fields)}`." if fields else "")
    lines = [f"### `{name}`" + (f" ({bases[0]})" if bases else ""), "", text, ""]
    if name in CONSTRUCTED:
        lines.append(f"- `{name}{arguments(cls.__init__)}`")
    for key, member in members(cls).items():
        if function_of(member).__doc__:
            prefix = f"{name}." if isinstance(member, staticmethod | classmethod) else ""
            lines.append(line(prefix + key, member).replace("`Self`", f"`{name}`"))
    return "\n".join(lines).strip()


def is_error(value):
    return inspect.isclass(value) and issubclass(value, Exception)


def page():
    parts = [INTRODUCTION.strip()]
    for topic, packages in TOPICS.items():
        names = {
            name: value
            for package in packages
            for name, value in public().items()
            if value.__module__.startswith(f"gaussym.{package}") and not is_error(value)
        }
        functions = [line(name, x) for name, x in names.items() if not inspect.isclass(x)]
        classes = [section(name, x) for name, x in names.items() if inspect.isclass(x)]
        parts += [f"## {topic}", "\n".join(functions), *classes]
    errors = [
        f"- `{name}` (`{value.__base__.__name__}`): {summary(value)}"
        for name, value in public().items()
        if is_error(value)
    ]
    parts += ["## Errors", "\n".join(errors)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
