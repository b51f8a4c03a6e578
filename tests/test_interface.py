"""The public names: each is exported, documented with an example, and in the reference."""

import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import gaussym as gs

ROOT = Path(__file__).parents[1]
reference = SimpleNamespace(**runpy.run_path(ROOT / "docs" / "write_reference.py"))

PUBLIC = reference.public()
CLASSES = {name: x for name, x in PUBLIC.items() if inspect.isclass(x)}
FUNCTIONS = {name: x for name, x in PUBLIC.items() if name not in CLASSES} | {
    f"{name}.{key}": member
    for name, cls in CLASSES.items()
    for key, member in reference.members(cls).items()
}

# These compute or draw, and are not themselves answers.
TOOLS = {"Backend", "Process", "Moments", "SizedMoments", "Diagram"}
TOOLS |= {
    "CompiledFilter",
    "CompiledMatrix",
    "CompiledScalar",
    "CompiledSteps",
    "GroupSteps",
    "StepQueries",
}
# These are records of strings or arrays, which Python and pandas show well.
RECORDS = {"Filtered", "GroupRow", "Markup", "ParameterRow", "Reading", "Smoothed"}


def test_the_reference_is_up_to_date():
    written = reference.PAGE.read_text(encoding="utf-8")
    assert written == reference.page(), "run: uv run python docs/write_reference.py"


def test_the_reference_has_every_name():
    page = reference.page()
    assert [name for name in PUBLIC if not re.search(rf"(?m)^(-|###) `{name}\b", page)] == []


def lacks_documentation(name, member):
    if name.partition(".")[2] in vars(gs.Displayed):
        return False  # the base class documents it
    docstring = reference.function_of(member).__doc__ or ""
    # The manual has a whole backend as its example, and Graphviz documents its own methods.
    is_exempt = name.startswith("Backend.") or name in ("Diagram.pipe", "Diagram.render")
    needs_example = not (is_exempt or reference.is_property(member))
    return not docstring or (needs_example and ">>>" not in docstring)


def test_everything_has_a_docstring_and_each_function_an_example():
    bare = [name for name, cls in CLASSES.items() if not cls.__doc__]
    assert bare + [name for name, x in FUNCTIONS.items() if lacks_documentation(name, x)] == []


def test_every_result_is_displayed():
    results = {name: cls for name, cls in CLASSES.items() if not reference.is_error(cls)}
    plain = {name for name, cls in results.items() if not issubclass(cls, gs.Displayed)}
    assert sorted(plain - TOOLS - RECORDS) == []


def test_every_type_that_is_given_back_is_exported():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    own = set(re.findall(r"(?m)^class (\w+)", source))
    own.remove("Formula")  # nested tuples, which only printers and backends look into
    given = {
        (name, word)
        for name, member in FUNCTIONS.items()
        for word in re.findall(r"\w+", reference.result(reference.function_of(member)))
    }
    assert sorted((name, word) for name, word in given if word in own - PUBLIC.keys()) == []


@pytest.mark.parametrize("use", ["gs.errors.ModelError", "repr(gs.ar1(3).covariance())"])
def test_nothing_heavy_is_imported_before_it_is_needed(use):
    script = f"import sys, gaussym as gs; {use}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "sympy", "graphviz", "matplotlib"}.intersection(loaded)
