"""Every command on a file with several groups."""

import json
import runpy
import shlex

import pytest
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli

SLOPES = "y ~ c(a, b)*x; y ~~ v*y; x ~~ 1*x; gap := a - b"
OPTIONS = "--groups boys,girls --no-meanstructure"


def run(line, text=SLOPES, options=OPTIONS, status=0):
    command, *rest = shlex.split(f"{line} {options}")
    result = CliRunner().invoke(cli, [command, "-", *rest], input=text, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


@pytest.mark.parametrize(
    ("line", "boys", "girls"),
    [
        ("derive --show B", " a ", " b "),
        ("derive --show mean --given x --set x=2,b=gap --form expanded", "2*a", "2*a - 2*b"),
        ("derive --show model", "y = a*x", "y = b*x"),
        ("derive --show V --format latex", "a^{2}", "b^{2}"),
        ("explain x y", "cov(x, y) a", "cov(x, y) b"),
        ("implications --independent x y --set b=0", "are dependent", "are independent"),
        ("standardize", "a/sqrt(", "b/sqrt("),
        ("diagram", '" a "', '" b "'),
    ],
)
def test_each_group_is_shown_and_the_reading_once(line, boys, girls):
    output = run(line)
    first, second = output.split("girls")
    assert (boys in first, girls in second, output.count("Read as")) == (True, True, 1)


def test_json_has_a_document_for_each_group(backend):
    document = json.loads(run(f"derive --show V --format json --backend {backend}"))
    covariance = gs.Matrix.from_json(json.dumps(document["groups"]["girls"]["V"]))
    assert covariance == [["b^2 + v", "b"], ["b", 1]]


def test_questions_of_estimation_are_about_all_groups():
    assert "3 parameters, 6 moments, rank 3, 3 degrees" in run("identify")
    assert "2 parameters, 6 moments" in run("identify --set b=a")
    assert "2 parameters, 3 moments" in run("identify --in-group girls")
    assert "n_girls" in run("derive --show information")
    assert "Var(gap) 3*v/(2*k)" in run("information --observations k,2*k")
    for sizes in ("--observations 25,100", "--observations girls=100,boys=25"):
        assert "a 0.4 b 0.2" in run(f"information --at a=1,b=2,v=4 {sizes}")


def test_a_call_or_a_saved_file_needs_no_options():
    script = f"sem('{SLOPES}', sample.cov = list(p = P, q = Q), sample.nobs = c(25, 100))"
    saved = run("derive --show model --format json", script, "--syntax lavaan")
    for text, syntax in ((script, "lavaan"), (saved, "json")):
        assert "a 0.4 b 0.2" in run("information --at a=1,b=2,v=4", text, f"--syntax {syntax}")


def test_equations_may_state_groups():
    text = (
        "group: t, n = 8\ny[i] = N(p, 1) for i in 1..n\ngroup: c, n = 16\ny = N(q, 1)\nd := p - q"
    )
    assert "d 0.353553" in run("information --at p=0,q=0 -n 2", text, "")


def test_set_reaches_saved_groups_that_lack_the_parameter():
    models = {k: gs.Model.parse(f"y = N(0, {k})") for k in ("u", "v")}
    output = run("derive --show V --set u=7", gs.Groups(models).to_json(), "--syntax json")
    assert "7" in output.partition("group v")[0]


def test_equalities_are_options():
    options = "--groups 2 --group-equal loadings,intercepts --group-partial 'z ~ 1'"
    assert "3 degrees of freedom" in run("identify", "f =~ x + y + z", options)


def test_compile_writes_a_module_for_each_group(tmp_path):
    run(f"compile -o {tmp_path / 'v.py'}")
    evaluate = runpy.run_path(str(tmp_path / "v_girls.py"))["evaluate"]
    assert evaluate(b=2, v=3).tolist() == [[7, 2], [2, 1]]
    assert "n_boys" in run("compile --show information")


def test_compare_derives_all_groups():
    assert "flint" in run("compare --backend flint,sympy")


@pytest.mark.parametrize(
    ("text", "line", "words", "remedy"),
    [
        ("y ~ x", "identify --group-equal regressions", "how many groups", "--groups 2"),
        ("y ~ x", "identify --groups school", "give the count", "--groups other"),
        (SLOPES, "information --at a=1,b=1,v=1", "--observations 100,100", "--observations 9,9"),
        ("group: a\ny ~ x\ngroup: b\ny ~ z", "explain x y", "group b, unknown", "--in-group a"),
        ("y ~ x", "identify --in-group 2", "has no groups", "--groups 2"),
        (SLOPES, "information --observations 200", "one sample size", "--observations 100,100"),
        (SLOPES, "information --observations 1=5,6", "each group once", "--observations 1=5,2=6"),
        (SLOPES, "identify --in-group 3", "unknown group '3'", "--in-group 2"),
    ],
)
def test_each_remedy_works(text, line, words, remedy):
    command, *rest = shlex.split(line)
    result = CliRunner().invoke(cli, [command, "-", "--syntax", "lavaan", *rest], input=text)
    assert (result.exit_code > 0, words in " ".join(result.output.split())) == (True, True)
    assert run(f"{line} {remedy}", text, "--syntax lavaan --no-meanstructure")


def test_results_of_all_groups_have_steps():
    shown = run("information --form steps --observations j,k")
    assert "I[a,a] = j/v" in shown
    assert "variance = v/j + v/k" in shown
    assert "J[`cov(y, x) in girls`,b] = 1" in run("derive --show jacobian --form steps")


def test_a_symbol_of_one_group_is_not_unknown_in_another():
    shown = run("derive --show B --format latex --symbol a=A")
    assert ("A" in shown, "Note" in shown) == (True, False)
