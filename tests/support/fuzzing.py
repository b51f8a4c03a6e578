"""Seeded text for the parsers: generated from the grammar, then damaged.

    python tests/support/fuzzing.py 100000 --parser equations --seed 1

A parser may accept a text or raise a GaussymError. Anything else, or a slow answer, is a fault.
"""

import argparse
import re
import time
from random import Random

import gaussym as gs

NAMES = ("a", "b", "v", "σ", "N", "E", "lambda", "in", "for", "latent", "cov", "ind.60", "n", "t")
NAMES += ("known", "positive", "sum", "mean", "var")
NUMBERS = ("0", "1", "2", "3", "0.5", ".25", "1e-2", "10")
FRAGMENTS = (
    *"+-*/^()[],;=~#.:_ \n\r\t\\\"'{}<>!$%&@|`?",
    *"−·×÷²⁻½…∈∼é变٣𝒩\0\x0c\x85\xa0\u0301\u200b\u2028\u202e\ufeff\ud800",
    *NAMES,
    *NUMBERS,
    *("**", "..", ":=", "=~", "~~", "==", "N(", "cov(", "sqrt(", "exp(", "log(", "abs("),
    *("x", "y", "x1", "x[t]", "x[t-1]", "x[0]", "a[t]", "[t]", "[1, 2]", "[-1]", "latent "),
    *(
        " for t in 1..n",
        " for i in 0..t",
        "N(0, v)",
        "N(0, inf)",
        "/0",
        "^0",
        "^-1",
        "(a-a)",
        "nan",
        "inf",
    ),
    *("sum(", "mean(", "var(", "known ", "positive ", "(t > 1)", "<=", ">=", "!=", "≠", "sum(x)"),
    *("1000000000", "9^9^9", "1e999999", "9" * 5000, "(" * 300, "-" * 300, "__import__('os')"),
)


def expression(rng, leaves=NAMES + NUMBERS, depth=3):
    """A well-formed expression."""
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(leaves)
    left, right = (expression(rng, leaves, depth - 1) for _ in range(2))
    function = rng.choice(("sqrt", "exp", "log", "cos", "abs", "tan"))
    forms = [f"{left} {operator} {right}" for operator in "+-*/"]
    forms += [f"({left})*({right})", f"-{left}", f"({left})^{rng.randint(-2, 3)}"]
    if rng.random() < 0.05:
        return f"sum((k != 2)*k*({left}) for k in 1..3)"
    return rng.choice([*forms, *forms, f"{function}({left})", f"({left})^({right})"])


def equations(rng):
    """Well-formed statements, which often make a model at n = 2."""

    def c(*extra):
        return f"({expression(rng, NAMES[:5] + NUMBERS[1:] + extra, rng.randint(0, 2))})"

    total, sign = rng.choice(("sum", "mean")), rng.choice(("<", "<=", ">", ">=", "==", "!="))
    optional = (
        f"y[t] ~ N({c('b[t]')}*(x[t] - {c()}), {c('t')}^2) for t in 1..n",
        f"z[i, j] = x[i]/{c('n')} + {c()}*N({c()}, 1) for i in 0..n, j in i+1..n",
        f"p = {c()}*q + N(0, v); q = {c()}*p + x[n] + N(0, 1)",
        f"cov(x[t], x[t-1]) = {c('c[t]')} for t in 1..n",
        f"gap = x[n] - x[{rng.choice(('0', 'n-1', 'n/2', '2*n-3'))}]  # exact",
        f"level = {c()}*N({c()}, inf) + N(0, v); o[t] = level + (t > 1)*N(0, inf) for t in 1..n",
        "latent " + rng.choice(("x", "x[0], x[n]", "x[t] for t in 1..n")),
        f"s[t] = {c()}*{total}({c('w[j]', 'j')}*x[j] for j in 0..t) + N(0, v) for t in 1..n",
        f"u = sum({total}(x[j]*(i {sign} j) for j in i..n) for i in 0..n) + {total}(x)",
        f"r[t] = {c()}*(t {sign} n/2)*x[t-1] + N(0, sum({c('j')}^2 for j in 1..t)) for t in 1..n",
        f"var({rng.choice(('x', 'x[0]', 'x[n]'))}) = {rng.choice(('1', 'g', c()))}",
        f"h = {c()}*e; var(e) = 1; var(h) = {c()}^2; cov(h, x[0]) = {c()}",
        rng.choice(("known ", "positive ")) + rng.choice(("v", "a, b", "b, v")),
        f"d := {c('d2')}; d2 := v^2; w = d*x[0]\n  + N(0, d2)",
    )
    lines = ["x[0] = N(0, v)", f"x[t] = {c('t', 'a[t]')}*x[t-1] + N(a, b) for t in 1..n"]
    lines += rng.sample(optional, rng.randint(0, 3))
    rng.shuffle(lines)
    return "\n".join(lines)


def mutated(rng, text, fragments=FRAGMENTS):
    """The text after up to three insertions, deletions, replacements, copies or cuts."""
    for _ in range(rng.choice((0, 1, 1, 1, 2, 3))):
        tokens = re.findall(r"\w+|\W", text) or [""]
        i, j = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        words = [k for k, token in enumerate(tokens) if token.isalnum()] or [0]
        match rng.randrange(8):
            case 0:
                tokens.insert(i, rng.choice(fragments))
            case 1:
                del tokens[i : i + rng.randint(1, 3)]
            case 2:
                tokens[i] = rng.choice(fragments)
            case 3:
                tokens[i:i] = tokens[j : j + rng.randint(1, 12)]
            case 4:
                del tokens[i:]
            case 5:
                tokens[rng.choice(words)] = rng.choice(fragments)
            case _:
                # A word for a word keeps the syntax, and so reaches the later checks.
                tokens[rng.choice(words)] = tokens[rng.choice(words)]
        text = "".join(tokens)
    return text


def fuzz(parse, generate, count, seed=0, fragments=FRAGMENTS, seconds=10):
    """How many of `count` texts `parse` accepted, and the faults as (text, what happened)."""
    rng, accepted, faults = Random(seed), 0, []
    for _ in range(count):
        text = mutated(rng, generate(rng), fragments)
        start = time.process_time()
        try:
            parse(text)
            accepted += 1
        except gs.GaussymError:
            pass
        except Exception as error:
            faults.append((text, repr(error)))
        if (taken := time.process_time() - start) > seconds:
            faults.append((text, f"took {taken:.0f} s"))
    return accepted, faults


TARGETS = {
    "equations": (lambda text: gs.Model.parse(text, {"n": 2}), equations),
    "expressions": (gs.Scalar, expression),
}

if __name__ == "__main__":
    options = argparse.ArgumentParser(description="Fuzz the parsers.")
    options.add_argument("count", type=int)
    options.add_argument("--parser", choices=TARGETS, default="equations")
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--seconds", type=float, default=10, help="what counts as slow")
    given = options.parse_args()
    accepted, faults = fuzz(*TARGETS[given.parser], given.count, given.seed, seconds=given.seconds)
    for text, what in faults:
        print(f"{what:.200}: {text!a:.1000}")
    print(f"{given.count} texts, {accepted} accepted, {len(faults)} faults")
    raise SystemExit(bool(faults))
