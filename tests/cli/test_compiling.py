"""`gaussym compile` chooses the language, the result and its form."""

import math
import runpy

import pytest
from click.testing import CliRunner

import exported
import gaussym as gs
from gaussym.cli import cli


def run(line, *more, stdin=None):
    result = CliRunner().invoke(cli, ["compile", *line.split(), *map(str, more)], input=stdin)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    ("name", "options", "language"),
    [
        ("f.py", "", "python"),
        ("f", "", "python"),
        ("f.jax.py", "", "jax"),
        ("f.py", "--language jax", "jax"),
        ("f.R", "", "r"),
        ("f.r", "--language R", "r"),
        ("f.c", "", "c"),
        ("f.stan", "", "stan"),
        ("f.stanfunctions", "", "stanfunctions"),
    ],
)
def test_the_language(name, options, language, tmp_path):
    run(f"ar1 -n 2 {options} -o", tmp_path / name)
    assert (tmp_path / name).read_text("utf-8") == gs.ar1(2).steps.covariance().code(language)


def test_the_expanded_form():
    code = run("ar1 -n 2 --show K --form expanded --language c")
    assert code == gs.ar1(2).precision().code("c")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--show mean --given x1", [[2]]),
        ("--show B", [[0, 0], [1, 0]]),
        ("--show log-density --keep x1", [[-math.log(2 * math.pi * 4) / 2 - 2]]),
        ("--show score --keep x1 --set a=1", [[3 / 4]]),
    ],
)
@pytest.mark.parametrize("form", ["steps", "expanded"])
def test_the_result(options, expected, form, tmp_path):
    run(f"ar1 -n 1 {options} --form {form} -o", tmp_path / "f.py")
    result = runpy.run_path(tmp_path / "f.py")["evaluate"](a=1, v2=2, x1=4)
    assert result.tolist() == [pytest.approx(row) for row in expected]


def test_the_note_on_a_lavaan_model_is_a_comment(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")  # so that the note has several lines
    code = run("- --syntax lavaan --keep x --language c", stdin="f =~ x + y + z")
    assert [line[:3] for line in code.splitlines()[-2:]] == ["// ", "// "]
    job = exported.Job(code, (1, 1), ("v_f", "v_x"), [[2.0, 3.0]])
    assert exported.run("c", [job], tmp_path) == [[[5]]]
