import json
import os
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-m", "gaussym"]


@pytest.fixture(autouse=True)
def _beside_the_examples(monkeypatch):
    monkeypatch.chdir(EXAMPLES)


def run(line, *more, stdin=None, status=0):
    arguments = [*line.split(), *map(str, more)]
    result = CliRunner().invoke(cli, arguments, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def derived(line, **options):
    documents = json.loads(run(f"derive {line} --format json", **options))
    return {key: gs.Matrix.from_json(json.dumps(x)) for key, x in documents.items()}


def test_the_main_job(backend):
    text = run(f"derive dlm -n 3 --backend {backend}")
    assert text.index("K (precision)") < text.index("V (covariance)")
    assert "(1 + a^2)/v2 + b^2/w2" in text
    assert text.count("\n\n") == 1  # one panel for each
    assert max(map(len, text.splitlines())) <= 100
    expanded = run(f"derive dlm -n 3 --backend {backend} --form expanded")
    assert "(a^2*w2 + b^2*v2 + w2)/(v2*w2)" in expanded
    assert "a^4*b*v2 + a^2*b*v2" in expanded


@pytest.mark.parametrize(
    ("line", "key", "expected"),
    [
        ("ar1 -n 1 --show L", "L", [[1, 0], ["-a", 1]]),
        ("ar1 -n 1 -a 0.5 --variance 3 --stationary", "V", [[4, 2], [2, 4]]),
        ("ar1 -n 2 -a p,q --show covariance --keep x2 --set v2=1", "V", ["1 + q^2 + p^2*q^2"]),
        ("naive-bayes -n 1 --root-variance w", "V", [["w", "a*w"], ["a*w", "a^2*w + 1"]]),
        ("dlm -n 1 -a 0 -b 1 --given y1=2 --keep x1", "mean", ["2*v2/(v2 + w2)"]),
        ("dlm -n 1 --given y1 --set y1=2,a=0,b=1 --keep x1", "mean", ["2*v2/(v2 + w2)"]),
        ("dlm -n 1 --stationary --keep x1", "V", ["v2/(1 - a^2)"]),
        ("arma -n 2 --ma t --keep x2", "V", ["v2*(1 + t^2)"]),
        ("posterior -n 1", "V", ["l11*s11/(n*l11 + s11)"]),
        ("posterior -d 1 -n 3 --prior-covariance 1 --covariance 1", "V", ["1/4"]),
        (
            "posterior --prior-covariance 1,0;0,0 --covariance 1,0;0,1",
            "V",
            [["1/(n+1)", 0], [0, 0]],
        ),
        ("posterior -n 3 --prior-covariance 1 --covariance 1", "V", ["1/4"]),
        ("ar1 -n 1 --given x0=z --set z=2", "mean", ["2*a"]),
        ("ar1.eq -n 1", "K", [["(1 + a^2)/v2", "-a/v2"], ["-a/v2", "1/v2"]]),
        ("mediation.eq --do m=1 --keep y", "mean", ["b"]),
    ],
)
def test_derive(line, key, expected):
    assert derived(line)[key] == expected


def test_standard_input_in_both_syntaxes():
    equations = "\ufeffx = N(0, σ²)\r\ny = b·x + N(0, 1)\r\n".encode()
    assert derived("-", stdin=equations)["V"] == [["σ^2", "b*σ^2"], ["b*σ^2", "b^2*σ^2 + 1"]]
    lavaan = derived("- --syntax lavaan --keep observed", stdin="f =~ p + l*q; f ~~ u*f")
    assert (lavaan["V"].row_names, str(lavaan["V"]["p", "q"])) == (("p", "q"), "l*u")


def test_values_are_set_before_evidence_is_checked():
    text = "x = N(0, 1); y = a*x; z = y + N(0, 1)"
    assert derived("- --given x=1,y=a --set a=2", stdin=text)["mean"] == [2]


def test_a_missing_precision_is_a_note_unless_asked_for():
    text = "x = N(0, v); y = 2*x"
    assert list(derived("-", stdin=text)) == ["V"]
    assert "x and y" in run("derive - --show K", stdin=text, status=1)


def test_a_saved_model_is_read_back(tmp_path):
    (path := tmp_path / "model.json").write_text(run("derive dlm -n 2 --show model -f json"))
    assert run("derive", path) == run("derive dlm -n 2")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("derive ar1 -n 1 --show V -f latex --factor", r"V = v_{2}\,\left["),
        ("derive ar1 -n 1 --show model -f latex", r"x_{1} &= a\,x_{0} + \varepsilon_{x_{1}}"),
        ("derive ar1 -n 1 --show model -f latex --given x0=0", r"x_{0} = 0 \sim"),
        ("derive ar1 -n 100 --show V", "--full shows everything"),
        ("derive ar1 -a 1", "v2*(s + 1)"),
        ("derive dlm.eq", "Cov(y[s], y[t])"),
        ("derive ar1 --stationary -f latex", "stationarity"),
        ("derive arma -f json --show V", '"moment": "Cov"'),
        ("derive posterior", "Λₙ = (Λ₀⁻¹ + n Σ⁻¹)⁻¹"),
        ("derive political_democracy.lav --show model", "latent"),
        ("explain mediation.eq m y", "a*c*vx/(a^2*vx + vm)"),
        ("identify instrument.eq", "Globally identified"),
        ("identify political_democracy.lav -f json", '"rank": 31'),
        ("implications ar1 -n 2", "x0 ⊥ x2 | x1"),
        ("implications mediation.eq --set c=0 --independent x y --given m", "are independent"),
        ("implications mediation.eq --independent x y --given m", "are dependent"),
        ("standardize ar1 -n 1", "a/sqrt(1 + a^2)"),
        ("information mediation.eq --form expanded", "(a^2*vx*vy + b^2*vm^2)/(n*vm*vx)"),
        # Sobel: √((b²·vm/vx + a²·vy/vm)/n) = √(25/100).
        (
            "information mediation.eq --at a=3,b=4,c=1,vx=1,vm=1,vy=1 --observations 100",
            "ct  0.5\n",
        ),
        ("diagram mediation.eq", "digraph"),
        ("compare political_democracy.lav", "yes"),
        ("backends", "borrows gcd"),
    ],
)
def test_output(line, expected):
    assert expected in run(line)


def test_compile(tmp_path):
    run("compile ar1 -n 1 -o", tmp_path / "v.py")
    assert runpy.run_path(tmp_path / "v.py")["evaluate"](a=2, v2=3).tolist() == [[3, 6], [6, 15]]


def test_compare(tmp_path):
    files = "--json", tmp_path / "t.json", "--plot", tmp_path / "t.png"
    text = run("compare - -n 2,3 --show K", *files, stdin=(EXAMPLES / "dlm.eq").read_bytes())
    assert text.count("yes") == 2
    assert json.loads(files[1].read_text())["equal"] is True
    assert files[3].read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("derive ar1 -n -1", 1, "negative"),
        ("derive ar1 -n 2 -a 1,2,3", 1, "length 3"),
        ("derive ar1 -n 2 -a 2a", 1, "not an expression"),
        ("derive ar1 -n 2 --variance -1", 1, "negative"),
        ("derive ar1 -n 2 -b 1", 1, "--b is not an option of ar1"),
        ("derive ar1 -n 2 --backend maple", 1, "unknown backend"),
        ("derive ar1 -n 2 --set a=0,5", 2, "decimal with a point"),
        ("derive ar1 -n 2 --set v=1", 1, "did you mean 'v2'"),
        ("derive ar1 -n 2 --show variance", 2, "unknown result"),
        ("derive ar1 -n 2 --given x1 --show L", 1, "belongs to a model's equations"),
        ("derive ar1 --given x1", 1, "give a size"),
        ("derive ar1 -n 900 --budget 0.02", 1, "memory budget of 0.02 GB"),
        ("derive posterior -n 10", 1, "-d 1 -n 10"),
        ("derive posterior -d 3 --covariance 1", 1, "has dimension 1"),
        ("derive ar1 -n 1 --given x0=2 --set x0=3", 1, "unknown parameter"),
        ("derive dml -n 2", 1, "did you mean 'dlm'"),
        ("derive missing.eq", 1, "cannot read missing.eq"),
        ("identify naive-bayes", 1, "needs a size"),
        ("derive political_democracy.lav --syntax equations", 1, "lavaan"),
        ("identify posterior -d 1", 1, "no equations"),
    ],
)
def test_mistakes(line, status, message):
    assert message in run(line, status=status)


def test_help_loads_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "gaussym", "derive", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"sympy", "symengine", "flint", "numpy"}


def test_a_terminal_shows_progress_and_ctrl_c_ends_it():
    pty = pytest.importorskip("pty", exc_type=ImportError)
    reader, terminal = pty.openpty()
    long = ["derive", "ar1", "-n", "5000", "--show", "V", "--backend", "sympy"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*COMMAND, *long], stderr=terminal, env=environment) as process:
        os.close(terminal)
        seen, deadline = b"", time.monotonic() + 30
        while b"/5001" not in seen and time.monotonic() < deadline:
            seen += os.read(reader, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=10) == -signal.SIGINT
    os.close(reader)
    assert b"/5001" in seen


MANUAL = (EXAMPLES.parent / "docs" / "command-line.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", [x for x in MANUAL.splitlines() if x.startswith("gaussym ")])
def test_the_manuals_commands_run(line, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))
    arguments = shlex.split(line, comments=True)[1:]
    output = run("", *arguments)
    assert Path(arguments[-1]).read_text(encoding="utf-8") if "-o" in arguments else output
