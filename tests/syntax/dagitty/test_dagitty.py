"""dagitty's graphs, against the equations that they stand for."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import gaussym as gs
from gaussym.cli import cli

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "smoking.dag"
read = gs.Model.from_dagitty


def arrows(model):
    names = model.variables
    directed = {f"{names[j]}>{names[i]}" for i, j in model.coefficients().nonzero()}
    cells = model.error_covariance().nonzero()
    return directed | {f"{names[i]}~{names[j]}" for i, j in cells if names[i] < names[j]}


def run(*arguments, status=0):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_a_graph_is_its_linear_model(backend):
    model = read("dag { u [latent]  z -> x -> y  x <- u -> y  z <-> y }", backend)
    expected = gs.Model.parse(
        """u = N(0, v_u); z = N(0, v_z); x = b_x_z*z + b_x_u*u + N(0, v_x)
        y = b_y_x*x + b_y_u*u + N(0, v_y); cov(z, y) = c_z_y"""
    )
    assert (model.variables, model.latent) == (("u", "z", "x", "y"), ("u",))
    assert model.covariance() == expected.covariance()
    assert model.backend.name == backend


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dag{a->b->c<-d}", "a>b b>c d>c"),
        ("dag{ a -> b b -> c }", "a>b b>c"),
        ("DAG G {;; a\n->\nb; }", "a>b"),
        ("a -> b <-> c", "a>b b~c"),
        ("map -> dag", "map>dag"),
        ("dag{ {X<->Y} -> {a b} }", "X~Y X>a X>b Y>a Y>b"),
        ("dag{a->{b->{c->d}}}", "a>b a>c a>d b>c b>d c>d"),
        ("dag{ {a, b} <-> {a; b c} }", "a~b a~c b~c"),
        ("dag{ a -> b {c d} }", "a>b"),
        ("dag{ a -> b, c -> d, }", "a>b c>d"),
        ("dag{ a -> b  b -> a  a -> b }", "a>b b>a"),
        ("# c -> d\ndag { a -> b // e -> f\n /* g -> h\n*/ }", "a>b"),
        ('digraph G { graph [bb="0,0,1,1"] rankdir=LR a -> b [color=red] }', "a>b"),
        ('\ufeffdag {\r\nbb="0,0,1,1"\r\n1 -> 2.b\r\n}\r\n', "1>2.b"),
        ('dag { "a#" + "b" -> "c\\"d" -> "e\\f" -> größe }', 'a#b>c"d c"d>e\\f e\\f>größe'),
        ("dag { “a” -> edge -> node }", "a>edge edge>node"),
        ("library(dagitty)\ng <- dagitty('dag {\n a -> b\n}')  # it's done\nplot(g)", "a>b"),
        ('dagitty::dagitty(x = "dag { a [pos=\\"0,0\\"] a -> b }", layout = TRUE)', "a>b"),
        ('g <- dagitty("a -> b")', "a>b"),
        ("text <- 'dag { a -> b }'\ng <- dagitty(text)", "a>b"),
        ("Prose.\n```{r}\ng <- dagitty('dag { a -> b }')\n```\n", "a>b"),
    ],
)
def test_arrows(text, expected):
    assert arrows(read(text)) == set(expected.split())


def test_values(backend):
    text = """dag { x -> y -> z [beta=-.5]  w -> {x z} [beta=a]  w -> y [beta="1 - a"]
        x <-> y [beta=-1e-01]  x <-> z [beta=NA]  x [eps=2]  y [eps="s^2"]  w <-> w [beta=3] }"""
    expected = """x = a*w + N(0, 2); y = -x/2 + (1 - a)*w + N(0, s^2); z = -y/2 + a*w + N(0, v_z)
        w = N(0, 3); cov(x, y) = -1/10; cov(x, z) = c_x_z"""
    assert read(text, backend).covariance() == gs.Model.parse(expected).covariance()


def test_parameters_are_plain_distinct_names():
    model = read('dag { "a b" -> y  a_b -> y  "?" -> v_y  v_y -> y [beta=v_a_b] }')
    assert len(model.parameters) == 9
    assert all(name.isidentifier() for name in model.parameters)
    assert model.effect("a b", "y") == gs.Scalar("b_y_a_b").to_sympy()
    assert {*model.parameters}.isdisjoint(model.variables)


def test_marks():
    model = read("dag{x[e]y[o]z[u]w[a,s]v[unobserved][mediator]x<-z->y<-x}")
    marks = model.markup
    assert model.latent == ("z", "v")
    assert (marks.exposure, marks.outcome) == (("x",), ("y",))
    assert marks.adjusted == marks.selected == ("w",)


@pytest.mark.parametrize(
    ("text", "words", "mended", "expected"),
    [
        ("dag { a -- b }", "column 9: the undirected edge --", "dag { a <-> b }", "a~b"),
        ("dag {\n a @-> b }", "line 2, column 4: the edge @->", "dag { a -> b }", "a>b"),
        ("dag { a --@ b }", "the edge --@", "dag { a <- b }", "b>a"),
        ("pag { a -> b }", "a pag .* write dag", "dag { a -> b }", "a>b"),
        ("mag{ a -> b }", "a mag .* write dag", "dag{ a -> b }", "a>b"),
        ("pdag { a -> b }", "a pdag .* write dag", "dag { a -> b }", "a>b"),
        ("graph G { a -- b }", "a graph .* write dag", "dag { a -> b }", "a>b"),
        ("dag { a -> a }", "column 9: a has an arrow to itself", "dag { a0 -> a1 }", "a0>a1"),
        ("dag { a --> b }", "write an arrow as ->", "dag { a -> b }", "a>b"),
        ("dag { a → b }", "write an arrow as ->", "dag { a -> b }", "a>b"),
        ("dag { a => b }", "write an arrow as ->", "dag { a -> b }", "a>b"),
        ("dag { a-1 -> b }", "column 8: .* double quotes", 'dag { "a-1" -> b }', "a-1>b"),
        ("dag { 'a' -> b }", "double quotes", 'dag { "a" -> b }', "a>b"),
        ('dag { "a -> b }', "close the quotes", 'dag { "a" -> b }', "a>b"),
        ("dag { a -> b", "close the graph with }", "dag { a -> b }", "a>b"),
        ("dag { a -> b } c", "graph has ended", "dag { a -> b c }", "a>b"),
        ("dag { a -> }", "a variable must follow", "dag { a -> b }", "a>b"),
        ("dag { a -> b, c }", r"write x -> \{y z\}", "dag { a -> {b c} }", "a>b a>c"),
        ("dag { a + b -> c }", r"as \{x z\} -> y", "dag { {a b} -> c }", "a>c b>c"),
        ("dag { a [e] -> b }", "attributes. at the end", "dag { a [e] a -> b }", "a>b"),
        ("dag { a -> b [beta=2*c] }", "in quotes", 'dag { a -> b [beta="2*c"] }', "a>b"),
        ("dag { a -> b [beta=] }", "a value must follow", "dag { a -> b [beta=1] }", "a>b"),
        ("dag { a -> b [beta] }", "needs a finite value", "dag { a -> b [beta=c] }", "a>b"),
        ('dag { a -> b [beta="1/0"] }', "column 20", "dag { a -> b [beta=1] }", "a>b"),
        ("dag { a -> b beta=2 }", r"in \[ \]", "dag { a -> b [beta=2] }", "a>b"),
        ("dag { a -> b [latent] }", "is for a variable", "dag { a -> b b [latent] }", "a>b"),
        ("dag { a -> b b [beta=2] }", "is for an arrow", "dag { a -> b [beta=2] }", "a>b"),
        ("dag { a [Latent] a -> b }", "write latent", "dag { a [latent] a -> b }", "a>b"),
        ("dag { a [latent=false] }", "takes no value", "dag { a }", ""),
        ("dag { a [eps=-1] }", "column 14: this variance is negative", "dag { a [eps=1] }", ""),
        ('dag { a [pos="1"] }', "two numbers", 'dag { a [pos="1,0"] }', ""),
        ('dag { "" }', "name is empty", 'dag { "a" }', ""),
        ("dag { }", "no variables", "dag { x -> y }", "x>y"),
        ("", "no graph", "dag { x -> y }", "x>y"),
        ("digraph { node [shape=box] a -> b }", "DOT", "digraph { a -> b }", "a>b"),
        ("digraph { a -> b [dir=both] }", "DOT", "digraph { a <-> b }", "a~b"),
        ("a E @0,0\nb O @1,0\n\na b\n", "old format", "dag { a -> b }", "a>b"),
        ("g <- dagitty('dag {\n a -- b }')", "line 2, column 4", "dagitty('a -> b')", "a>b"),
        ("dagitty('a -> b')\ndagitty('b -> a')", "lines 1 and 2", "dagitty('a -> b')", "a>b"),
        ("dagitty(paste('dag {', e, '}'))", "without running", "dag { a -> b }", "a>b"),
        ("dagify(b ~ a)", "print the graph in R", "dag {\na\nb\na -> b\n}", "a>b"),
        (
            "g <- dagitty('a -> b')\nlatents(g) <- 'a'",
            r"line 2, column 1: .* u \[latent\]",
            "g <- dagitty('a -> b a [latent]')",
            "a>b",
        ),
    ],
)
def test_a_remedy_works(text, words, mended, expected):
    with pytest.raises(gs.ModelError, match=words):
        read(text)
    assert arrows(read(mended)) == set(expected.split())


def test_limits():
    names = " ".join(f"x{i}" for i in range(2000))
    for text in (f"dag {{ {{{names}}} <-> {{{names}}} }}", "dag " + "{" * 5000 + "a" + "}" * 5000):
        with pytest.raises(gs.TooLargeError, match="limit"):
            read(text)


def test_the_markup_is_kept():
    model = read(EXAMPLE.read_text(encoding="utf-8"))
    assert model.markup.positions["income"] == (0.3, 0.95)
    changed = model.subs({"direct": 2}).do("income")
    assert changed.markup == gs.Model.from_json(changed.to_json()).markup == model.markup
    assert read("dag { x -> y }").to_dict()["version"] == 1


def test_a_saved_graph_opens():
    text = (ROOT / "tests" / "data" / "saved" / "graph-2.json").read_text(encoding="utf-8")
    model = gs.Model.from_json(text)
    assert model.cov_scalar("x", "y") == "b_y_x*v_x + c_x_y"
    assert model.markup.exposure == ("x",)
    assert model.markup.positions == {"x": (0, 0), "y": (1, 0.5)}
    assert model.markup.bends == {("x", "<->", "y"): (0.5, -1)}
    for damage in (
        {"positions": {"z": [0, 0]}},
        {"positions": {"x": [0, "a"]}},
        {"positions": {"x": [0, float("inf")]}},
        {"bends": [["x", "--", "y", 0, 0]]},
        {"exposure": ["z"]},
    ):
        with pytest.raises(gs.ModelError, match="damaged"):
            gs.Model.from_json(json.dumps(json.loads(text) | damage))


def test_the_diagram_follows_the_positions():
    text = """dag { x [pos="0,1"] m [pos="1,0"] y [pos="2,1"] u
        x -> m -> y  x -> y [pos="1,2"]  m <-> y }"""
    try:
        drawn = json.loads(read(text).diagram().pipe(format="json"))
    except gs.GaussymError as error:
        if "install Graphviz" not in str(error):
            raise
        pytest.skip("needs Graphviz")
    at = {x["name"]: complex(*map(float, x["pos"].split(","))) for x in drawn["objects"]}
    assert at["m"].real == pytest.approx((at["x"].real + at["y"].real) / 2, abs=0.2)
    assert at["m"].imag > at["x"].imag == at["y"].imag > at["u"].imag
    (bent,) = (edge for edge in drawn["edges"] if "b_y_x" in edge["label"])
    assert float(bent["lp"].split(",")[1]) < at["x"].imag - 30


def test_explain_takes_the_marked_variables(tmp_path):
    path = tmp_path / "m.dag"
    path.write_text("dag { x [e] y [o] z [a]  x <- z -> y [beta=1]  x -> y [beta=b] }")
    lines = [" ".join(line.split()) for line in run("explain", path).splitlines()]
    assert "Effect of x on y" in lines
    assert lines[-6:-4] == ["regression of y on x given z b", "remaining bias 0"]
    assert "given z" not in run("explain", path, "x", "y")
    assert "given z" in run("explain", path, "x", "y", "--given", "z")
    assert run("explain", path, "--do", "z=1").split()[-3:] == ["confounding", "bias", "0"]
    path.write_text("dag { x -> y }")
    assert "[exposure]" in run("explain", path, status=1)


TEXTS = {
    "equations": ("x = N(0, u)\ny = b*x + N(0, v)", "# a -> b\nx ~ N(0, 1); y ~ N(x, 1)", "x = 1"),
    "lavaan": ("y ~ x", "f =~ x + y + z", "m <- 'y ~ x'\nsem(m, d)", "# dag { }\ny ~~ x"),
    "dagitty": (
        "dag { x -> y }",
        'dag {\nbb="0,0,1,1"\n"N (total)" [pos="0,0"]\nx <-> y\n}',
        "x -> y",
        "y <- x",
        "g <- dagitty('dag { x -> y }')",
        "digraph { x -> y }",
    ),
    "json": (gs.Model.from_lavaan("y ~ x").to_json(),),
}
METHODS = {"equations": "parse", "lavaan": "from_lavaan"}


@pytest.mark.parametrize(
    ("syntax", "text"), [(syntax, text) for syntax, texts in TEXTS.items() for text in texts]
)
def test_text_in_another_syntax_is_named(syntax, text, tmp_path):
    def method(name):
        return METHODS.get(name, f"from_{name}")

    (path := tmp_path / "model.txt").write_text(text, encoding="utf-8")
    for other in TEXTS.keys() - {syntax}:
        with pytest.raises(gs.ModelError, match=rf"line \d+, column \d+: .*Model.{method(syntax)}"):
            getattr(gs.Model, method(other))(text)
        assert f"--syntax {syntax}" in run("derive", path, "--syntax", other, status=1)
    assert "x" in getattr(gs.Model, method(syntax))(text).variables
    assert "V (covariance)" in run("derive", path, "--syntax", syntax)


@pytest.mark.parametrize("method", ["parse", "from_lavaan", "from_json", "from_dagitty"])
def test_a_drawing_is_named(method):
    with pytest.raises(gs.ModelError, match="Graphviz's DOT"):
        getattr(gs.Model, method)(gs.ar1(1).diagram().source)
