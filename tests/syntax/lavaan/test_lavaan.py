"""lavaan text: names, constraints, pasted text and mistakes."""

from pathlib import Path
from random import Random

import pytest

import gaussym as gs
import oracle
from gaussym.syntax.lavaan import parameter_table
from lavaan_reference import load

read = gs.Model.from_lavaan
THREE = "y ~ a*x + b*z + c*w\n"


def values(text, backend=None):
    """The values of the written rows."""
    return [row.value for row in parameter_table(text, backend) if row.written]


def test_names_say_what_the_parameter_is():
    text = "f =~ x1 + x2 + x3\ng =~ x4 + x3\ny ~ f + 1\nx1 ~~ x2\ny ~~ y"
    assert values(text) == [
        *("1", "lambda_x2", "lambda_x3_f", "1", "lambda_x3_g"),
        *("b_y_f", "m_y", "c_x1_x2", "v_y"),
    ]


def test_names_never_collide():
    text = "a_b ~ c\na ~ b_c + v_a*v_c + v_a_2*v_b_c\nb_a_b_c := 1"
    model, table = read(text), parameter_table(text)
    assert len(model.parameters) == len(table)
    made = {row.value for row in table if not row.label}
    assert made.isdisjoint({*model.variables, "v_a", "v_a_2", "b_a_b_c"})


@pytest.mark.parametrize("name", ["Income..USD.", ".x", "x.", "a.1", "_x", "収入", "आय", "lambda"])
def test_any_r_name_gives_parameters_that_formulas_can_hold(name):
    model = read(f"{name} ~ 1 + z\ny ~ {name}\nf =~ y + {name}")
    assert name in model.observed
    for parameter in model.parameters:
        assert gs.Scalar(f"2*{parameter}").parameters == (parameter,)


def test_a_label_that_is_no_name_still_ties_rows():
    assert values('y ~ "a-1"*x + "a-1"*z + b.*w + b.*u') == ["b_y_x", "b_y_x", "b_y_w", "b_y_w"]
    assert read("y ~ b.*w\nd := 2*b.").defined_scalars["d"] == "2*b_y_w"


def test_a_label_and_a_variable_of_one_name_stay_apart(backend):
    assert read("y ~ x*x", backend).given("x").mean().scalar("y") == "x*x_obs"


def test_defaults_are_the_cells_that_nobody_wrote():
    defaults = read("f =~ a + b\ng =~ 1*c\nf + a ~~ b\nf ~ 1").defaults
    assert defaults == {
        ("coefficient", "a", "f"),
        *(("covariance", x, y) for x, y in ("aa", "bb", "cc", "ff", "gg", "fg", "gf")),
        *(("intercept", x) for x in "abcg"),
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('y ~ equal("y~z")*x + z', ["b_y_z", "b_y_z"]),
        ("y ~ equal('y ~ z')*x + z", ["b_y_z", "b_y_z"]),
        ('y ~ equal("y ~ z")*x + z', ["b_y_x", "b_y_z"]),
        ("f =~ NA*a + b + c\nf =~ l*a", ["l", "lambda_b", "lambda_c"]),
        ("y ~ 0.5*b*x + b*z + fixed(2)*w + 3L*u +", ["1/2", "1/2", "2", "3"]),
        ('y ~ "a#b"*x + "a#b"*z + "a b"*w + "ab"*u', ["b_y_x", "b_y_x", "b_y_w", "ab"]),
        ("y ~ pi*x + pi/2*z + (2*3)*w", ["pi()", "pi()/2", "6"]),
        ("y ~ 2*3*x + -1*0.5*b*z", ["6", "-1/2"]),
        ("y ~ pi*x\nd := 2*pi", ["pi"]),
        ("y ~ 1*x + start(2)*x + 1*z + NA*z + 0*y", ["2", "b_y_z", "0"]),
        ('y ~ prior("normal(0, 1)")*x + lower(0)*b*z; b >= 0; b <-1', ["b_y_x", "b"]),
        ('y ~ k*x + equal("y~x")*z + equal("y~z")*w', ["k", "b_y_z", "b_y_w"]),
        ('y ~ 2*x + equal("y~x")*z', ["2", "2"]),
        ('a ~~ b\nc ~~ equal("b~~a")*d', ["c_a_b", "c_c_d"]),
        ('y ~ x\ny ~~ equal("x~~x")*y', ["b_y_x", "v_x"]),
        ("y ~ 0.5*x + k*x + 1/2*z + k*z", ["1/2", "1/2"]),
        (
            "f =~ c(NA)*a + c(2)*b + (-0.5)?c + start(c(1))*d",
            ["lambda_a", "2", "lambda_c", "lambda_d"],
        ),
        ("a ~~ u*b\na ~~ u*b", ["u"]),
    ],
)
def test_modifiers(text, expected):
    assert values(text) == expected


def test_a_loading_and_a_regression_on_one_path_add_up():
    assert read("f =~ x + l*y\ny ~ b*f").coefficients().scalar("y", "f") == "b + l"


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        ("a == b", "b, b, c"),
        ("2*a == b", "a, 2*a, c"),
        ("a == b; b == c; c == a", "c, c, c"),
        ("a + b + c == 3", "a, b, 3 - a - b"),
        ("a + b == 3; a - b == 1", "2, 1, c"),
        ("a == a; 1 == 1", "a, b, c"),
        ("a^2 == b", "a, a^2, c"),
        ("a == exp(b)", "exp(b), b, c"),
        ("a*b == 1", "a, 1/a, c"),
        ("sqrt(a)*b == 1", "a, 1/sqrt(a), c"),
        ("a*b == c; c == 0.5", "a, 1/(2*a), 1/2"),
        ("a/b == 2", "a, a/2, c"),
        ("a*b == 0; b == 2", "0, 2, c"),
        ("a^2 == 4; a == -2", "-2, b, c"),
        ("total == 1; total := c + ab; ab := a*b", "a, b, 1 - a*b"),
        (".p1. == .p3.", "c, b, c"),
    ],
)
def test_constraints(constraints, expected, backend):
    slopes = read(THREE + constraints, backend).coefficients()["y", ["x", "z", "w"]]
    assert slopes == [expected.split(", ")]


@pytest.mark.parametrize("seed", range(30))
def test_linear_constraints_remove_as_many_parameters_as_their_rank(seed):
    rng = Random(seed)
    rows = [[rng.choice((0, 0, 1, -1, 2)) for _ in range(4)] for _ in range(rng.randint(1, 4))]
    text = THREE + "\n".join("{}*a + {}*b == -{}*c + {}".format(*row) for row in rows)
    left = [row[:3] for row in rows]
    if oracle.rank(left) < oracle.rank(rows):
        with pytest.raises(gs.ModelError, match="cannot hold"):
            read(text)
        return
    slopes = read(text).coefficients()["y", ["x", "z", "w"]].T
    assert len(slopes.parameters) == 3 - oracle.rank(left)
    point = oracle.at(slopes, {"a": 5, "b": 7, "c": 11})
    assert oracle.product(left, point) == [row[3:] for row in rows]


def test_fixed_and_solved_labels_serve_in_definitions(backend):
    model = read(
        "f =~ l1*x + l2*y + l3*z\nl2 == l1 + l3\nd := l1 + l2 + l3", backend, function="sem"
    )
    assert model.defined_scalars["d"] == "2 + 2*l3"
    assert {"l1", "l2"}.isdisjoint(model.parameters)


def test_effects_coding_leaves_the_loadings_a_mean_of_one(backend):
    model = read("f =~ NA*x + l1*x + l2*y + l3*z\nl1 == 3 - l2 - l3", backend)
    assert model.covariance().scalar("x", "y") == "(3 - l2 - l3)*l2*v_f"


CLEAN = 'f =~ a + -1*b + k*c\ny ~ f + equal("f=~c")*x\nd := k^2'


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\xa0\t"),
        CLEAN.replace("-", "−").replace("*", "·").replace("^2", "²"),
        CLEAN.replace("*", "×").replace("^", "**"),
        CLEAN.replace("~", "∼"),
        CLEAN.replace('"f=~c"', "“f=~c”"),
        CLEAN.replace('"', "'"),
        CLEAN.replace("+", "\n\n # it's ~ here\n +"),
        f"model <- '\n{CLEAN}\n'\n",
        f"# from the script\nHS.model = ‘{CLEAN} # the authors’ own’  # done",
        'model <- "' + CLEAN.replace('"', '\\"') + '"',
        f"'{CLEAN}'",
    ],
)
def test_pasted_text_gives_the_same_model(text):
    assert parameter_table(text) == parameter_table(CLEAN)
    assert read(text).defined_scalars == {"d": "k^2"}


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("f <~ a + b", 6, "formative"),
        ("u | t1 + t2", 3, "thresholds"),
        ("u ~*~ u", 3, "scaling"),
        ("group: 1", 1, "groups"),
        ("Level: within", 1, "levels"),
        ("z ~ c(a, b)*x", 5, "groups"),
        ("z ~ start(c(1, 2))*x", 5, "groups"),
        ("z ~ x + x:w", 10, "interactions"),
        ("z ~ group:time", 10, "interactions"),
        ('efa("e")*f =~ a', 1, "efa"),
        ('z ~ rv("s")*x', 5, "random slopes"),
        ("x = N(0, v)", 3, "Model.parse"),
        ("z ~ N(b*x, v)", 5, "equation syntax"),
        ("x[t] ~ x[t-1]", 2, "equation syntax"),
        ("latent x", 1, "equation syntax"),
        ("ab = b*b", 4, ":= for a definition"),
        ("fit <- sem(model)", 8, "R code"),
        ("'", 1, "quote is not closed"),
        ("z ~ 2x", 6, "write a product"),
        ("z ~ 0,5*x", 6, "decimal with a point"),
        ("z ~ -x", 6, r"-1\*x"),
        ("z ~ x/2", 6, "end in the name"),
        ("z ~ x^2", 5, "not linear"),
        ("z ~ b*(x + w)", 8, "end in the name"),
        ("z ~ NA", 5, "end in the name"),
        ("z ~ Inf*x", 5, "finite"),
        ("z ~ (1/0)*x", 7, "division by zero"),
        ("z ~ foo(1)*x", 5, "unknown function"),
        ("z ~ x +\nw ~ z", 3, "runs on"),
        ("b == round(b)", 3, "no formula"),
        ("2*z ~ x", 1, "left side"),
        ("z ~ b*b*x", 5, "one label"),
        ("x ~~ -1*x", 7, "negative"),
        ("x ~~ v*x; v == -1", 6, "negative"),
        ("d := bb", 6, "did you mean 'b'"),
        ("d := e; e := d", 14, "circular"),
        ("b == 1; b == 2", 11, "contradicts"),
        ("f =~ l*a; l == 2", 13, "contradicts"),
        ("b^2 == 2", 5, "linear in none"),
        ("z ~ a*x; a*b == 0", 14, "separate solutions"),
        ("z ~ a*x + c*w; a*b == a*c", 20, "separate solutions"),
        ("z ~ a*x; a/b == 1; b == 0", 14, "denominator is zero"),
    ],
)
def test_a_mistake_gets_its_place_and_cause(text, column, words):
    with pytest.raises(gs.ModelError, match=rf"^line 3, column {column}: .*{words}"):
        read(f"y ~ b*x  # first\n\n{text}")


def test_places_count_the_wrapper_and_continued_lines():
    with pytest.raises(gs.ModelError, match="line 1, column 18: interactions"):
        read("model <- ' y ~ x1:x2 '")
    with pytest.raises(gs.ModelError, match=r"line 4, column 5: .*one label"):
        read("y ~ a*x +\n\n  z\n  + b*c*x")


@pytest.mark.parametrize("text", ["", "# nothing\n;", "d := 1", b"y ~ x", None])
def test_text_without_a_model(text):
    with pytest.raises(gs.ModelError, match=r"empty|no variables|must be text"):
        read(text)


def test_a_loop_without_a_solution_names_its_variables():
    with pytest.raises(gs.SingularMatrixError, match="y and x"):
        read("y ~ a*x\nx ~ b*y\na*b == 1")


def predictors(count):
    return "y ~ " + " + ".join(f"x{i}" for i in range(count))


@pytest.mark.parametrize(
    "text",
    [predictors(200), predictors(2000), "y ~ " + "1^" * 5000 + "1*x", "y ~ 9^9^9*x"],
    ids=["parameters", "rows", "depth", "number"],
)
def test_limits(text):
    with pytest.raises(gs.TooLargeError):
        read(text)


def test_large_models():
    text = "\n".join(f"f{i} =~ " + " + ".join(f"x{i}.{j}" for j in range(5)) for i in range(20))
    assert len(read(text).parameters) == 20 * 4 + 100 + 20 * 21 // 2
    assert read(predictors(60)).covariance().scalar("x3", "x59") == "c_x3_x59"


def test_the_example_is_the_reference_model_with_labels():
    path = Path(__file__).parents[3] / "examples" / "political_democracy.lav"
    model, (text, _, _) = read(path.read_text(encoding="utf-8")), load("political_democracy")
    names = {"a": "b_dem60_ind60", "b": "b_dem65_dem60", "c": "b_dem65_ind60"}
    assert model.subs(names).covariance() == read(text).covariance()
    assert model.defined_scalars["total"] == "c + a*b"


@pytest.mark.parametrize("text", ["\x1b[32my ~ x\x1b[0m", "y ~ x\nz ~ \x1b[1my", "\x1b[0m\ny ~ x"])
def test_a_colour_code_is_named(text):
    with pytest.raises(gs.ModelError, match=r"unexpected character '\\x1b'; remove it"):
        read(text)
