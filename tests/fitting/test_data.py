"""The kinds of data that a fit takes, and the errors, each with its remedy followed."""

import numpy as np
import pandas as pd
import pytest

import gaussym as gs

parse = gs.Model.parse
LINE = parse("x = N(m, u); y = c + b*x + N(0, v)")
CENTERED = parse("x = N(0, u); y = b*x + N(0, v)")
X, Y = [1, 2, 3, 4, 5, 9], [2, 1, 5, 4, 7]
DATA = {"x": X[:5], "y": Y}
SLOPE = np.polyfit(X[:5], Y, 1)[0]
COVARIANCE = np.cov(X[:5], Y)
ARMS = gs.Groups({"t": parse("y = N(m + b, v)"), "c": parse("y = N(m, v)")})
TRIAL = {"y": [2.3, 4.3, 1, 3], "arm": ["t", "t", "c", "c"]}
HEYWOOD = {"covariance": [[1, 1.3], [1.3, 4]], "n": 100}
SHARED = "f = N(0, b); x = f + N(0, u); y = f + N(0, v); latent f"


@pytest.mark.parametrize(
    "data",
    [
        {"x": X, "y": [*Y, None]},
        {"x": X, "y": [*Y, pd.NA]},
        {"x": tuple(X), "y": np.array([*Y, np.nan]), "other": "text"},
        {"x": X, "y": np.ma.masked_equal([*Y, -99], -99)},
        {"x": pd.Series(X), "y": pd.Series([*Y, None], dtype="Int64")},
        pd.DataFrame({"y": [*Y, np.nan], "x": X, "name": list("abcdef")}),
        pd.DataFrame({"x": X, "y": [*Y, None]}, dtype="Float64"),
        pd.DataFrame([X, [*Y, np.nan], X, X], index=["x", "y", "id", "id"]).T,
        pd.DataFrame({"x": X, "y": [*Y, pd.NA]}, dtype=object),
        np.rec.fromarrays([X, [*Y, np.nan]], names="x,y"),
    ],
)
def test_kinds_of_data(data):
    fit = LINE.fit(data)
    assert (fit.estimates["b"], fit.estimates["m"]) == pytest.approx((SLOPE, np.mean(X)), rel=1e-6)
    assert (fit.n, fit.missing) == (6, 1)


FRAME = pd.DataFrame({"z": [1, 0, 0, 1, 1], "y": Y, "x": X[:5]})


@pytest.mark.parametrize(
    ("covariance", "mean"),
    [
        (COVARIANCE, [3, 3.8]),
        (FRAME.cov(), FRAME.mean()),
        (FRAME.cov()[["x", "z", "y"]], FRAME.mean()),
        (FRAME.cov(), FRAME.mean().to_numpy()),
        (FRAME.cov().to_dict(), FRAME.mean().to_dict()),
        (gs.Matrix(COVARIANCE[::-1, ::-1]).named(["y", "x"], ["y", "x"]), {"x": 3, "y": 3.8}),
    ],
)
def test_kinds_of_moments(covariance, mean):
    expected = {"b": SLOPE, "c": 3.8 - 3 * SLOPE, "m": 3, "u": 2}
    found = LINE.fit(covariance=covariance, mean=mean, n=5).estimates
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    "arguments",
    [
        {"data": TRIAL, "group": "arm"},
        {"data": pd.DataFrame(TRIAL)[::-1], "group": "arm"},
        {"data": {"c": {"y": [1, 3]}, "t": pd.DataFrame({"y": [2.3, 4.3]})}},
        {"covariance": [[[2]], [[2]]], "mean": {"c": [2], "t": [3.3]}, "n": [2, 2]},
    ],
)
def test_kinds_of_groups(arguments):
    assert ARMS.fit(**arguments).estimates == pytest.approx({"b": 1.3, "m": 2, "v": 1})


def test_groups_without_names_come_in_order_of_appearance():
    groups = gs.Groups(dict(enumerate(ARMS.values(), 1)))
    fit = groups.fit(TRIAL, group="arm")
    assert fit.estimates["b"] == pytest.approx(1.3)
    assert "2 in 1 (t) and 2 in 2 (c)" in fit.text()
    assert groups.standard_errors(fit.estimates, fit.sizes)["b"] == pytest.approx(1)


THREE = parse("x = N(0, u); y = b*x + N(0, v); z = N(0, w)")
LOOSE = parse("x = N(0, u); y = a*b*x + N(0, v)")
EXACT = parse("x = N(0, u); y = b*x + N(0, v); z = x + y")
KNOWN = parse("x = N(0, u); y = b*k*x + N(0, v); known k")
POSITIVE = parse(SHARED + "; positive u")
APART = {"x": [1, 2, 4, None, None, None], "y": [None, None, None, 3, 1, 4]}
SHUFFLED = {"x": FRAME["x"], "y": FRAME["y"].sort_values()}
SHUFFLED_ARMS = {"y": pd.Series(TRIAL["y"]), "arm": pd.Series(TRIAL["arm"])[::-1]}
WITH_Z = DATA | {"z": [0, 1, 0, 0, 1]}

REMEDIES = {
    "no column y; add it.*did you mean 'yy'": (
        lambda: LINE.fit({"x": X, "yy": X}), lambda: LINE.fit(DATA)
    ),
    "column y is not numeric: it holds 'a'": (
        lambda: LINE.fit({"x": [1, 2], "y": [1, "a"]}), lambda: LINE.fit(DATA)
    ),
    "column y is not numeric: it holds '1970": (
        lambda: LINE.fit(FRAME.assign(y=pd.to_datetime(Y))), lambda: LINE.fit(FRAME)
    ),
    "infinite value; write NaN": (
        lambda: LINE.fit({"x": X, "y": [*Y, np.inf]}), lambda: LINE.fit({"x": X, "y": [*Y, np.nan]})
    ),
    "x has 6 values and y has 5; write None": (
        lambda: LINE.fit({"x": X, "y": Y}), lambda: LINE.fit({"x": X, "y": [*Y, None]})
    ),
    "no values of x and y": (lambda: LINE.fit({"x": [], "y": []}), lambda: LINE.fit(DATA)),
    "need named columns": (lambda: LINE.fit(np.eye(2)), lambda: LINE.fit(DATA)),
    "are called x; rename one": (
        lambda: LINE.fit(FRAME.rename(columns={"z": "x"})), lambda: LINE.fit(FRAME)
    ),
    "too large for a float": (
        lambda: LINE.fit({"x": [1, 10**400], "y": [1, 2]}), lambda: LINE.fit(DATA)
    ),
    "variance of y is .*e.200; check its values, or rescale": (
        lambda: LINE.fit(FRAME.assign(y=FRAME["y"] * 1e100)), lambda: LINE.fit(FRAME)
    ),
    "as those of a covariance are": (
        lambda: CENTERED.fit(FRAME.cov()), lambda: CENTERED.fit(covariance=FRAME.cov(), n=5)
    ),
    "differ in length; give both triangles": (
        lambda: CENTERED.fit(covariance=[[2], [1, 3]], n=5),
        lambda: CENTERED.fit(covariance=COVARIANCE, n=5),
    ),
    "not both": (lambda: LINE.fit(DATA, n=5), lambda: LINE.fit(DATA)),
    "number of rows n=": (
        lambda: CENTERED.fit(covariance=COVARIANCE),
        lambda: CENTERED.fit(covariance=COVARIANCE, n=5),
    ),
    "mean structure": (
        lambda: LINE.fit(covariance=COVARIANCE, n=5),
        lambda: LINE.fit(covariance=COVARIANCE, mean=[0, 0], n=5),
    ),
    "not symmetric": (
        lambda: CENTERED.fit(covariance=np.tril(COVARIANCE), n=5),
        lambda: CENTERED.fit(covariance=COVARIANCE, n=5),
    ),
    "in the order x and y, or with their names": (
        lambda: CENTERED.fit(covariance=FRAME.cov().to_numpy(), n=5),
        lambda: CENTERED.fit(covariance=FRAME.cov(), n=5),
    ),
    "x and y a negative variance": (
        lambda: CENTERED.fit(covariance=[[1, 2], [2, 1]], n=5),
        lambda: CENTERED.fit(covariance=COVARIANCE, n=5),
    ),
    "z does not vary": (
        lambda: THREE.fit(DATA | {"z": [0.1] * 5}), lambda: THREE.marginal(["x", "y"]).fit(DATA)
    ),
    "x and z are linearly dependent": (
        lambda: THREE.fit(DATA | {"z": DATA["x"]}), lambda: THREE.marginal(["x", "y"]).fit(DATA)
    ),
    "more rows than variables, and has 1 for 2": (
        lambda: LINE.fit(FRAME[:1]), lambda: LINE.fit(FRAME)
    ),
    "x and y have different indexes.*DataFrame": (
        lambda: LINE.fit(SHUFFLED), lambda: LINE.fit(pd.DataFrame(SHUFFLED))
    ),
    "arm and y have different indexes": (
        lambda: ARMS.fit(SHUFFLED_ARMS, group="arm"),
        lambda: ARMS.fit(pd.DataFrame(SHUFFLED_ARMS), group="arm"),
    ),
    r"x is a parameter.*x = N\(m_x, v_x\)": (
        lambda: parse("y = c + b*x + N(0, v)").fit(DATA),
        lambda: parse("y = c + b*x + N(0, v); x = N(m_x, v_x)").fit(DATA),
    ),
    "no column Arm; give group=": (
        lambda: ARMS.fit(TRIAL, group="Arm"), lambda: ARMS.fit(TRIAL, group="arm")
    ),
    "not identified: other values of a and b": (
        lambda: LOOSE.fit(DATA), lambda: LOOSE.subs({"a": 1}).fit(DATA)
    ),
    "leaves z no variance": (
        lambda: EXACT.fit(WITH_Z), lambda: EXACT.marginal(["x", "y"]).fit(WITH_Z)
    ),
    "give known={'k'": (lambda: KNOWN.fit(DATA), lambda: KNOWN.fit(DATA, known={"k": 1})),
    "flat prior": (
        lambda: parse("x = N(0, inf); y = b*x + N(0, v)").fit(DATA), lambda: CENTERED.fit(DATA)
    ),
    "as u falls to 0": (
        lambda: POSITIVE.fit(**HEYWOOD), lambda: parse(SHARED).fit(**HEYWOOD | {"n": 1e9})
    ),
    "did not converge.* of b": (lambda: CENTERED.fit(APART), lambda: CENTERED.fit(DATA)),
    "too many values are missing, most of all of y": (
        lambda: LINE.fit(DATA | {"y": [2, None, None, None, 7]}), lambda: LINE.fit(DATA)
    ),
    "with group=": (lambda: ARMS.fit(TRIAL), lambda: ARMS.fit(TRIAL, group="arm")),
    "holds t and k, but the groups are t and c": (
        lambda: ARMS.fit(TRIAL | {"arm": list("ttkk")}, group="arm"),
        lambda: gs.Groups({"t": ARMS["t"], "k": ARMS["c"]}).fit(
            TRIAL | {"arm": list("ttkk")}, group="arm"
        ),
    ),
    "arm is missing in 1 of the rows": (
        lambda: ARMS.fit(TRIAL | {"arm": ["t", "t", "c", None]}, group="arm"),
        lambda: ARMS.fit(TRIAL, group="arm"),
    ),
}  # fmt: skip


@pytest.mark.parametrize("words", REMEDIES)
def test_errors_name_the_cause_and_a_remedy_that_works(words):
    bad, mended = REMEDIES[words]
    with pytest.raises(gs.GaussymError, match=words):
        bad()
    assert mended().estimates["b"] == pytest.approx(SLOPE, rel=1e-6)
