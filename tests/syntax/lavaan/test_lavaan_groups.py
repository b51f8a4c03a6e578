"""How groups are found in a lavaan text or call. test_lavaan_random compares them with lavaan's."""

import math

import pytest

import gaussym as gs

read = gs.Groups.from_lavaan
FACTOR = "f =~ x + y + z"
M = f"m <- '{FACTOR}'\n"


def values(text, **options):
    """What stands for the first row in each group."""
    table = gs.parameter_table(text, **options)
    return [row.value for row in table if row[:3] == table[0][:3]]


@pytest.mark.parametrize(
    ("modifier", "expected"),
    [
        ("c(a, b)", ["a", "b"]),
        ('c("a", "b")', ["a", "b"]),
        ("a", ["a", "a"]),
        ("c(a)", ["a", "a"]),
        ("rep(a, times = 2)", ["a", "a"]),
        ("c(-1/2, NA)", ["-1/2", "b_y_x_g2"]),
        ("c(a, NA)", ["a", "b_y_x_g2"]),
        ("c(1, 2)/10", ["1/10", "1/5"]),
        ("-sqrt(c(4, 9))", ["-2", "-3"]),
        ("c(a,\n b)*start(c(1, 2))", ["a", "b"]),
        ('c(0, NA)*x + c("", b)', ["0", "b"]),
        ('equal(c("", "y~x"))', ["b_y_x", "b_y_x"]),
    ],
)
def test_a_modifier_has_an_entry_for_each_group_or_one_for_all(modifier, expected):
    assert values(f"y ~ {modifier}*x", groups=2) == expected


@pytest.mark.parametrize(
    ("text", "options", "names", "sizes"),
    [
        ("y ~ c(a, b, b)*x", {}, ["1", "2", "3"], None),
        ("Group: old men\ny ~ x\ngroup: 'A-1' # young\ny ~ z", {}, ["old men", "A-1"], None),
        ("group: 2 y ~ x; group: 1; y ~ z; group: 2; w ~ x", {}, ["2", "1"], None),
        ("group: 1\ny ~ x\ngroup: 2\ny ~ z", {"groups": ["a", "b"]}, ["a", "b"], None),
        (FACTOR, {"sample_nobs": {"a": 5, "b": 6}}, ["a", "b"], [5, 6]),
        (M + "cfa(m, d, group = 'g', group.label = c('u', 'v'))", {}, ["u", "v"], None),
        (M + "cfa(m, d, group = g, group.label = c(4, 3))", {"groups": 2}, ["4", "3"], None),
        (M + "cfa(m, sample.cov = S, sample.nobs = c(5, 6))", {}, ["1", "2"], [5, 6]),
        (M + "cfa(m, sample.cov = list(a = A, b = B), sample.nobs = n)", {}, ["a", "b"], None),
        (M + "cfa(m, sample.cov = S, sample.nobs = list(5, nrow(d)))", {}, ["1", "2"], None),
        (
            M + "S <- list(A, B); names(S) <- c('a', 'b')\n"
            "cfa(m, sample.cov = S, sample.nobs = list(p = 5, q = 6))",
            {},
            ["a", "b"],
            [5, 6],
        ),
    ],
)
def test_the_text_or_the_call_tells_the_groups(text, options, names, sizes):
    groups = read(text, **options)
    assert list(groups) == names
    assert (list(groups.sizes.values()) if groups.has_sizes else None) == sizes
    with pytest.raises(gs.ModelError, match=r"several groups .* gs\.Groups\.from_lavaan"):
        gs.Model.from_lavaan(text, **options)


def test_means_come_with_a_column_of_groups_and_not_with_covariances():
    assert "m_x_g2" in read(FACTOR, groups=2).parameters
    assert "m_x_g2" in read(M + "cfa(m, d, group = 'g')", groups=2).parameters
    assert "m_x_g2" not in read(M + "cfa(m, sample.cov = list(A, B))").parameters
    assert "m_x_g2" not in read(FACTOR, groups=2, meanstructure=False).parameters
    assert "m_x_g2" not in read(FACTOR, groups=2, sample_cov=["A", "B"]).parameters


def test_options_may_be_iterators():
    groups = read(FACTOR, groups=iter("ab"), group_equal=iter(["loadings"]))
    assert (list(groups), "lambda_y" in groups.parameters) == (["a", "b"], True)


def test_a_parameter_of_one_group_has_its_name():
    groups = read(
        FACTOR, groups=["Pasteur", "Grant-White"], group_equal="loadings", group_partial="f =~ z"
    )
    assert (
        groups["Grant-White"].cov("y", "z")
        == gs.Scalar("lambda_y*lambda_z_GrantWhite*v_f_GrantWhite").to_sympy()
    )
    assert 'group.equal = "loadings", group.partial = "f=~z"' in groups.reading.call


def test_the_reading_tells_what_lavaan_passes_over():
    assert "the 0 in y ~ x as a label" in str(read("y ~ c(0, b)*x").reading)
    assert '"f=~w", which is no row' in str(read(FACTOR, groups=2, group_partial="f =~ w").reading)


def test_the_weights_are_known_constants():
    text = "y ~ c(p, q)*1; y ~~ 1*y; group % c(u, w)*w; all := (p*exp(u) + q*exp(w))/40"
    groups = read(text, group_w_free=True)
    assert groups.parameters == ("p", "q")
    assert [row.op for row in gs.parameter_table(text)] == ["~1", "~~", "%"] * 2
    # The mean of all 40 observations.
    at = {"p": 0, "q": 1, "u": math.log(10), "w": math.log(30)}
    assert groups.standard_errors(at, n=[10, 30])["all"] == pytest.approx(40**-0.5)
    assert "known constants" in str(groups.reading)


def test_the_variances_may_average_1_over_the_groups():
    options = {"std_lv": True, "group_equal": "loadings", "effect_coding": "mg.lv.variances"}
    variances = [model.var("f") for model in read(FACTOR, groups=3, **options).values()]
    assert (sum(variances), len(set(variances))) == (3, 3)


def test_clusters_bring_means_and_a_note():
    model = gs.Model.from_lavaan(M + "cfa(m, d, clus = school, meanstructure = F)")
    assert ("m_x" in model.parameters, "clusters are ignored" in str(model.reading)) == (True, True)


def test_an_unknown_value_that_changes_only_a_fit_is_no_obstacle():
    groups = read(M + "cfa(m, d, group = g, sampling.weights = w, likelihood = l)", groups=2)
    assert "likelihood = ..., sampling.weights = ..." in groups.reading.call


def test_blocks_go_to_the_groups_in_order():
    blocks = "m <- 'group: a; y ~ x; group: b; y ~ z'\n"
    groups = read(blocks + "sem(m, d, group = 'g', group.label = c('b', 'a'))")
    assert (groups["b"].variables, groups["a"].variables) == (("y", "x"), ("y", "z"))
    assert "not by name: a to b and b to a." in str(groups.reading)


BLOCKS = "group: a\ny ~ x\ngroup: b\ny ~ x"


@pytest.mark.parametrize(
    ("text", "options", "words", "mended", "remedy"),
    [
        (FACTOR, {}, "does not tell how many groups.*groups=2", FACTOR, {"groups": 2}),
        (M + "cfa(m, d, group = 'g')", {}, "does not tell", None, {"groups": ["a", "b"]}),
        (M + "cfa(m, sample.cov = S, group.equal = 'means')", {}, "not tell", None, {"groups": 2}),
        ("y ~ c(a, b, c)*x", {"groups": 2}, "column 5: .*3 entries for 2", "y ~ c(a, b)*x", None),
        ("y ~ c(a, b)*x\nz ~ c(1, 2, 3)*x", {}, "line 2, column 5", "y ~ c(a, b)*x; z ~ 1*x", None),
        ("y ~ c(1/2, b)*x", {}, "column 7: .*not both", 'y ~ c(1/2, NA)*x + c("", b)*x', None),
        ("y ~ rep(a, k)*x", {"groups": 2}, "column 5: rep", "y ~ rep(a, 2)*x", None),
        ("z ~ x\n" + BLOCKS, {}, "line 1, column 3: .*before the first", BLOCKS, None),
        ("group: a\ny ~ x\ngroup: b", {}, "line 3, column 1: .*no statements", BLOCKS, None),
        ("group:\ny ~ x", {}, "line 1, column 1: .*no name", BLOCKS, None),
        (BLOCKS.replace("group", "block"), {}, "write group:", BLOCKS, None),
        (BLOCKS + " + c(a, b)*z", {}, "line 4, column 9: .*one group", BLOCKS + " + b*z", None),
        (BLOCKS, {"groups": 3}, "2 group: blocks.*groups=2", None, {"groups": 2}),
        (BLOCKS, {"groups": ["b", "a"]}, "order a and b", None, {"groups": ["a", "b"]}),
        (FACTOR, {"groups": "school"}, "a count or a list", None, {"groups": 2}),
        (FACTOR, {"groups": 0}, "1 or more", None, {"groups": 2}),
        (FACTOR, {"groups": ["a", "a"]}, "twice", None, {"groups": ["a", "b"]}),
        (BLOCKS, {"group_equal": ["loading"]}, "'loadings'", None, {"group_equal": ["loadings"]}),
        (BLOCKS + "\ny % w", {}, "line 5, column 5: .*weights", BLOCKS + "\ngroup % w", None),
        ("y ~ (c(1, 2) + c(1, 2, 3))*x", {}, "differ in length", "y ~ (c(1, 2) + 1)*x", None),
    ],
)
def test_each_remedy_works(text, options, words, mended, remedy):
    with pytest.raises(gs.ModelError, match=words):
        read(text, **options)
    assert len(read(mended or text, **(options if remedy is None else remedy))) == 2


def test_too_many_groups_or_rows_are_refused():
    with pytest.raises(gs.TooLargeError, match="1,000"):
        read(FACTOR, groups=1001)
    with pytest.raises(gs.TooLargeError, match="10,000 parameters"):
        read(FACTOR + " + w", groups=1000)
