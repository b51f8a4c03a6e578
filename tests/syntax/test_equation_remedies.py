"""Following the remedy in a message about equations gives the model that was meant."""

import re

import pytest

import gaussym as gs

# A mistake, words of its message, the text after the remedy, and Var(y) where Var(x) is 1.
REMEDIES = [
    ("y = 2x", "product with *", "y = 2*x", "4"),
    ("y = b(x + 1)", "b*(…)", "y = b*(x + 1)", "b^2"),
    ("y = x(1 + a)", "x*(…)", "y = x*(1 + a)", "(1 + a)^2"),
    ("y = ln(a)*x", "write log(x)", "y = log(a)*x", "log(a)^2"),
    ("y = Exp(a)*x", "write exp(x)", "y = exp(a)*x", "exp(2*a)"),
    ("y = pow(a, 2)*x", "write x^y", "y = a^2*x", "a^4"),
    ("y = log(a, 2)*x", "log(a)/log(2)", "y = log(a)/log(2)*x", "log(a)^2/log(2)^2"),
    ("y = |a|*x", "abs(a)", "y = abs(a)*x", "a^2"),
    ("y | x ~ N(x, v)", "y alone", "y ~ N(x, v)", "1 + v"),
    ("y = a'*x", "another spelling", "y = a2*x", "a2^2"),
    ("y = a@x", "product with *", "y = a*x", "a^2"),
    ("y = √a*x", "sqrt(…)", "y = sqrt(a)*x", "a"),
    ("y = ½*x", "1/2", "y = 1/2*x", "1/4"),
    ("y = 5%*x", "0.05", "y = 0.05*x", "1/400"),
    ("y = 0,5*x", "0.5", "y = 0.5*x", "1/4"),
    ("y = 1,000*x", "as 1000", "y = 1000*x", "10^6"),
    ("y = \\beta*x", "beta*x", "y = beta*x", "beta^2"),
    ("y = [a + b]*x", "group with (…)", "y = (a + b)*x", "(a + b)^2"),
    ("y = a[1][2]*x", "x[i, j]", "y = a[1, 2]*x", "a1_2^2"),
    ("y == x", "one =", "y = x", "1"),
    ("y <- x", "equation with =", "y = x", "1"),
    ("y += x", "plain =", "y = x", "1"),
    ("y = x // note", "with #", "y = x # note", "1"),
    ("z = x y = z", "new line", "z = x\ny = z", "1"),
    ("y = N(mean=0, var=v)", "no keywords", "y = N(0, v)", "v"),
    ("y = N(0; v)", "a comma", "y = N(0, v)", "v"),
    ("y ~ dnorm(0, s)", "squaring", "y ~ N(0, s^2)", "s^2"),
    ("y ~ x", "y = b*x + N(0, v)", "y = b*x + N(0, v)", "b^2 + v"),
    ("y, z ~ x", "of its own", "y = b*x + N(0, v); z = c*x + N(0, w)", "b^2 + v"),
    ("y <~ x", "exact relation", "y = a*x", "a^2"),
    ("y =~ x", "among equations", "y = b*x + N(0, v)", "b^2 + v"),
    ("var(y) = v", "needs an equation", "y = N(0, v)", "v"),
    ("y = b*x; var(x, y) = 1", "var(y) = 1", "y = b*x; var(y) = 1", "1"),
    ("y = b*x; sd(y) = s", "var(y) = s^2", "y = b*x; var(y) = s^2", "s^2"),
    ("y = b*x; cov(y, y) = v", "var(y) = v", "y = b*x; var(y) = v", "v"),
    ("y = b*x; var(y) = 1; var(y) = 2", "give it one", "y = b*x; var(y) = 2", "2"),
    ("y = 2*x; var(y) = 1", "coefficients smaller", "y = x/2; var(y) = 1", "1"),
    ("y = 2*x; var(y) = 3", "larger variance", "y = 2*x; var(y) = 5", "5"),
    (
        "y = x + N(0, v); cov(x, y) = r*sqrt(v); var(y) = g",
        "as in cov(x, y) = c",
        "y = x + N(0, v); cov(x, y) = c; var(y) = g",
        "g",
    ),
    (
        "y = z/2; z = -2*y; var(y) = 1; var(z) = 4",
        "state fewer",
        "y = z/2; z = -2*y; var(y) = 1",
        "1",
    ),
    ("y = x; cov(x, y) = c", "add + N(0, v)", "y = x + N(0, v); cov(x, y) = c", "1 + v + 2*c"),
    (
        "y = x + N(0, v); cor(x, y) = r",
        "r*sqrt(u*v)",
        "y = x + N(0, v); cov(x, y) = r*sqrt(1*v)",
        "1 + v + 2*r*sqrt(v)",
    ),
    ("for t in 1..2: z[t] = x", "follows", "z[t] = x for t in 1..2; y = z[2]", "1"),
    ("z[t] = x for t in 1:2", "1..n", "z[t] = x for t in 1..2; y = z[2]", "1"),
    ("z = x for t in 1..2", "on the left", "z[t] = x for t in 1..2; y = z[2]", "1"),
    ("z[t] = a*z[t-1]", "its start", "z[0] = x; z[t] = a*z[t-1] for t in 1..5; y = z[5]", "a^10"),
    ("y = sum(2*x)", "for j in 1..n", "y = sum(2*x for j in 1..3)", "36"),
    ("y = mean(a + 1)*x", "mean*(…)", "y = mean*(a + 1)*x", "mean^2*(a + 1)^2"),
    ("y = Sum(x for j in 1..3)", "write sum(…", "y = sum(x for j in 1..3)", "9"),
    ("y = ∑x", "sum(x[j] for", "y = sum(x for j in 1..3)", "9"),
    ("y = sum(x for j in 1:3)", "1..n", "y = sum(x for j in 1..3)", "9"),
    ("y = sum(x for j = 1..3)", "for t in 1..n", "y = sum(x for j in 1..3)", "9"),
    ("y = sum(x for j in 1..3", "close the bracket", "y = sum(x for j in 1..3)", "9"),
    ("y = mean(x for j in 1..0)", "use sum", "y = sum(x for j in 1..0)", "0"),
    ("y = sum(x for x in 1..3)", "rename", "y = sum(x for j in 1..3)", "9"),
    ("y = sum(x for j in 1..3 if j > 1)", "multiply by", "y = sum((j > 1)*x for j in 1..3)", "4"),
    ("y = sum(x*j > 1 for j in 1..3)", "in brackets", "y = sum(x*(j > 1) for j in 1..3)", "4"),
    ("y = sum(x*(j = 1) for j in 1..3)", "with ==", "y = sum(x*(j == 1) for j in 1..3)", "1"),
    ("y = b*(x > 0)", "compare only indices", "y = x*(1 > 0)", "1"),
    ("y = x*(a > 0)", "no parameters", "y = x*(2 > 0)", "1"),
    ("y = b*x; known x", "declare parameters only", "y = b*x; known b", "b^2"),
    ("y = sigma*x; positive sigam", "mean 'sigma'", "y = sigma*x; positive sigma", "sigma^2"),
    ("y = d*x; d := 2*s; positive d", "parameters in it", "y = d*x; d := 2*s; positive s", "4*s^2"),
    ("y = a*b*x; known a b", "a comma", "y = a*b*x; known a, b", "a^2*b^2"),
    ("z[1] = x; y = z1", "write z[1]", "z[1] = x; y = z[1]", "1"),
]


@pytest.mark.parametrize(("mistake", "words", "mended", "variance"), REMEDIES)
def test_a_remedy_works(mistake, words, mended, variance):
    with pytest.raises(gs.ModelError, match=re.escape(words)):
        gs.Model.parse(f"x = N(0, 1)\n{mistake}")
    assert gs.Model.parse(f"x = N(0, 1)\n{mended}").covariance().scalar("y", "y") == variance


@pytest.mark.parametrize("text", ["y ~ x", "f =~ x + y + z", "x ~~ y"])
def test_lavaan_reads_what_is_sent_to_it(text):
    with pytest.raises(gs.ModelError, match="from_lavaan"):
        gs.Model.parse(text)
    assert {"x", "y"} <= set(gs.Model.from_lavaan(text).observed)


def test_no_product_is_advised_for_several_arguments():
    with pytest.raises(gs.ModelError, match="max is not a function; use N"):
        gs.Model.parse("y = max(a, b)")
