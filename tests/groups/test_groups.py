"""Building, changing, printing, saving and drawing groups."""

import json
import runpy
from pathlib import Path

import pytest
import sympy

import gaussym as gs

ROOT = Path(__file__).parents[2]
SAVED = ROOT / "tests" / "data" / "saved" / "groups-2.json"
SLOPES = "y ~ c(a, b)*x; y ~~ v*y; x ~~ 1*x; gap := a - b; twice := 2*a"


def slopes(backend=None):
    return gs.Groups.from_lavaan(
        SLOPES, backend, groups=["boys", "girls"], meanstructure=False, sample_nobs=[40, 60]
    )


def test_groups_are_a_mapping():
    first, second = gs.Model.parse("y = N(m, u)"), gs.Model.parse("z = N(m, v)")
    groups = gs.Groups({"mz": first, 2: second})
    assert (list(groups), len(groups), groups.parameters) == (["mz", "2"], 2, ("m", "u", "v"))
    assert groups["mz"] is first
    assert groups[2] is groups["2"] is second
    assert "dz" not in groups
    with pytest.raises(gs.ModelError, match=r"^unknown group 'dz'; did you mean 'mz'"):
        groups["dz"]


def test_definitions_that_differ_get_their_groups_name():
    first = gs.Model.parse("y = N(p, v); sd := sqrt(v); d := p/sd")
    second = gs.Model.parse("y = N(q, v); sd := sqrt(v); d := q/sd")
    groups = gs.Groups({"a": first, "b": second}, definitions={"gap": "sd*(d_a - d_b)"})
    assert list(groups.defined) == ["sd", "d_a", "d_b", "gap"]
    assert groups.defined_scalars["gap"] == "p - q"


def test_groups_made_from_groups_keep_their_definitions():
    resized = gs.Groups(slopes(), sizes=[2, 2])
    assert (resized.delta_variance_scalar("gap"), resized.reading) == ("v", slopes().reading)


def test_subs_reaches_every_group_and_the_definitions(backend):
    changed = slopes(backend).subs({"b": "twice", "v": 1})
    assert changed["girls"].covariance().scalar("y", "y") == "4*a^2 + 1"
    assert changed.defined_scalars["gap"] == "-a"
    assert (changed.parameters, changed.sizes) == (("a",), {"boys": 40, "girls": 60})
    with pytest.raises(gs.ModelError, match="unknown parameter 'w'"):
        changed.subs({"w": 1})
    with pytest.raises(gs.ModelError, match=r"in the group boys, .*negative"):
        slopes(backend).subs({"v": -1})


def test_a_group_has_its_own_definitions_and_takes_the_values_of_all():
    groups = slopes()
    assert (list(groups["boys"].defined), list(groups["girls"].defined)) == (["twice"], [])
    assert groups["girls"].covariance().to_numpy({"a": 1, "b": 2, "v": 3})[0, 0] == 7


MODEL = gs.Model.parse("y = N(m, v)")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([MODEL, MODEL],), "dictionary"),
        (({},), "dictionary"),
        (({"a": "y = N(m, v)"},), "Model.parse"),
        (({1: MODEL, "1": MODEL},), "given twice"),
        (({"": MODEL},), "empty"),
        (({0.5: MODEL},), "named by a string"),
        (({"a": MODEL, "b": gs.Model.parse("y = N(m, v)", backend="sympy")},), "same backend"),
        (({"a": MODEL}, None, {"m": "v"}), "m is a parameter"),
        (({"a": MODEL}, None, {"d": "2*w"}), "definition of d, unknown parameter 'w'"),
    ],
)
def test_bad_groups_are_refused(arguments, words):
    with pytest.raises(gs.ModelError, match=words):
        gs.Groups(*arguments)


def test_the_text_has_each_group_and_then_what_is_common():
    assert str(slopes()).split("\n") == [
        *("group: boys, n = 40", "y = a*x + N(0, v)", "x = N(0, 1)", ""),
        *("group: girls, n = 60", "y = b*x + N(0, v)", "x = N(0, 1)", ""),
        *("gap := a - b", "twice := 2*a", "# Shared: v."),
        "# Read as lavaan's sem(fixed.x = FALSE).",
    ]
    many = gs.Groups.from_lavaan("y ~ x", groups=9)
    assert ("group: 9" in str(many), "group: 9" in many.text(full=True)) == (False, True)


@pytest.mark.parametrize("names", [["boys", "girls"], ["age < 40, `or so` # 1", "n = 3"]])
def test_printed_groups_parse_back(names):
    groups = gs.Groups.from_lavaan(SLOPES, groups=names, sample_nobs=[40, "2*k"])
    parsed = gs.Groups.parse(str(groups))
    assert (list(parsed), parsed.sizes, parsed.defined) == (names, groups.sizes, groups.defined)
    for name, model in groups.items():
        assert parsed[name].covariance() == model.covariance()
        assert parsed[name].defined == model.defined


@pytest.mark.parametrize(
    ("text", "defined"),
    [
        ("y ~ c(x, b)*x; y := x - b", {"y_def": "x_par - b"}),
        ("y ~ c(a, b)*x; group % c(u, w)*w; d := a*u + b*w", {"d": "a*u + b*w"}),
    ],
)
def test_definitions_across_groups_parse_back(text, defined):
    parsed = gs.Groups.parse(str(gs.Groups.from_lavaan(text)))
    assert parsed.defined_scalars == {name: gs.Scalar(x) for name, x in defined.items()}
    assert parsed.identify()


def test_abbreviated_groups_do_not_pass_for_all():
    with pytest.raises(gs.ModelError):
        gs.Groups.parse(str(gs.Groups.from_lavaan("y ~ x", groups=9)))


def test_the_lines_above_the_first_group_hold_in_all():
    text = """
        p[i] = N(m[i], a + e)  for i in 1..k
        h := a/(a + e)
        known w
        group: mz  # identical twins
        cov(p[1], p[2]) = a
        r := a
        group: dz
        cov(p[1], p[2]) = a/2
        z[j] = N(w[j], 1)  for j in 1..J
        r := a/2
    """
    twins = gs.Groups.parse(text, {"k": 2, "J": 1})
    assert [str(model.cov("p1", "p2")) for model in twins.values()] == ["a", "a/2"]
    assert twins.known == ("w1",)
    assert (set(twins.defined), twins.has_sizes) == ({"h", "r_mz", "r_dz"}, False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y = N(0, v)", "no groups"),
        ("group:\ny = N(0, v)", "line 1, column 1: start a group"),
        ("group: a; y = N(0, v)", "a line of its own"),
        ("y = N(0, v)\ngroup: a, n = 4 5", "line 2, column 1: n is a number"),
        ("y = N(0, v)\ngroup: a, n = 4\ngroup: b", "no sample size is given for b"),
        ("y = N(0, v)\ngroup: a\ngroup: a", "twice"),
        ("group: a\ngroup: b\ny = N(0, v)", "in the group a, the text has no equations"),
        ("group: a\ny = N(0, v)\ngroup: b\ny = N(0, v) +* 2", "line 4, column"),
        ("group: a\ny = N(0, v)\nd := 2*w", "unknown parameter 'w'"),
        ("group: a\ny ~ x", "lavaan"),
    ],
)
def test_bad_texts_are_refused(text, words):
    with pytest.raises(gs.ModelError, match=words):
        gs.Groups.parse(text)


def test_names_stay_text_in_latex_and_dot():
    groups = gs.Groups({r"\input{x}$": MODEL, '<b>"&\x1b': MODEL})
    assert r"\input" not in groups.latex()
    assert groups.latex().count(r"y &= m + \varepsilon_{y}") == 2
    assert "\x1b" not in str(groups) + groups.diagram().source
    assert r'label="group <b>\"&amp;' in groups.diagram().source


def test_the_diagram_keeps_the_groups_apart():
    source = slopes().diagram().source
    assert '"1 x" -> "1 y" [label=" a "]' in source
    assert '"2 x" -> "2 y" [label=" b "]' in source
    model = gs.Model.parse("x = N(0, u); y = b*x + N(0, v)")
    assert "label=x shape=ellipse" in gs.Groups({"a": model.marginal("y")}).diagram().source
    with pytest.raises(gs.ModelError, match="before given"):
        gs.Groups({"a": model.given("x")}).diagram()


def test_saved_groups_load_whole(backend):
    for text in (slopes().to_json(), SAVED.read_text(encoding="utf-8")):
        loaded = gs.Groups.from_json(text, backend)
        assert (str(loaded), loaded.backend.name) == (str(slopes()), backend)
        assert loaded.delta_variance_scalar("gap") == "v/24"
        assert json.loads(text)["version"] == 2
    with pytest.raises(gs.ModelError, match=r"read it with Groups\.from_json"):
        gs.Model.from_json(slopes().to_json())
    with pytest.raises(gs.ModelError, match=r"read it with Model\.from_json"):
        gs.Groups.from_json(MODEL.to_json())


@pytest.mark.parametrize(
    "change",
    [
        {"groups": []},
        {"groups": [1]},
        {"groups": [{"name": "a"}]},
        {"sizes": []},
        {"definitions": 1},
    ],
)
def test_damaged_json_is_refused(change):
    with pytest.raises(gs.ModelError, match="damaged"):
        gs.Groups.from_json(json.dumps(slopes().to_dict() | change))


def test_the_twin_example_gives_falconers_formula():
    twins = runpy.run_path(str(ROOT / "examples" / "twins.py"))["twins"]
    mz, dz = (model.cov("P1", "P2") / model.cov("P1", "P1") for model in twins.values())
    assert sympy.cancel(2 * (mz - dz) - twins.defined["heritability"]) == 0


def test_undirected_groups_share_parameters_and_have_no_arrows():
    fields = {k: gs.Gaussian.from_precision([[k, "r"], ["r", k]], ["x", "y"]) for k in ("p", "q")}
    groups = gs.Groups(fields)
    assert groups.identify().degrees_of_freedom == 6 - 3
    assert groups.diagram().source.count("dir=none") == 2
    assert gs.Groups.from_json(groups.to_json())["q"].precision() == [["q", "r"], ["r", "q"]]


@pytest.mark.parametrize("infinite", ["inf", float("inf"), sympy.oo])
def test_an_infinite_variance_is_a_flat_prior_beside_definitions(infinite):
    model = gs.Model.parse("m = N(0, k); y = m + N(0, v); twice := 2*v")
    posterior = gs.Groups({"a": model}).subs({"k": infinite})["a"].given("y")
    assert (posterior.mean().scalar("m"), posterior.var_scalar("m")) == ("y", "v")
    with pytest.raises(gs.ModelError, match="k cannot be infinite"):
        gs.Groups({"a": model}, definitions={"total": "k + v"}).subs({"k": infinite})


def test_one_model_in_equations_points_to_groups():
    text = "group: a\nx = N(0, v)\ngroup: b\nx = N(0, w)"
    with pytest.raises(gs.ModelError, match=r"line 1.*Groups\.parse"):
        gs.Model.parse(text)
    assert list(gs.Groups.parse(text)) == ["a", "b"]
