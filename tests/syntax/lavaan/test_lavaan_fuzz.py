"""Damaged lavaan text. For a long run, run this file with a count such as 100000, and a seed."""

import re
import sys

import fuzzing
import gaussym as gs

FRAGMENTS = (
    *fuzzing.FRAGMENTS,
    *("NA*", "NA", "Inf", "start(", "equal(", "label(", "c(", "lower(", "0.5?", "~ 1", "=~ 0"),
    *('"y~x"', '"f=~y"', '""', '"a b"', ".p2.", "a..b.", "<~", "~*~", "group:", "model <- '"),
    *"˜‘’“”",
    *("c(a, b)*", "c(1, NA)*", "rep(", "\ngroup: 2\n", "list(", "group = ", ".g2"),
    *("\ngroup % c(a, b)*w\n", "%", ", group.w.free = T", ", cluster = k", "c(1, 2)/"),
)
LABELS = ("a", "b", "v", "x", "lambda", "ind.60", "v_y", "σ")


def lavaan(rng):
    """Well-formed statements, which often make a model."""
    labels = ["1", "0.5"]

    def term(name):
        label, value = rng.choice(LABELS), fuzzing.expression(rng, fuzzing.NUMBERS[1:], 1)
        plain = f"NA*{name}", f"({value})*{name}", f"0.5?{name}", f'equal("y~x")*{name}'
        labelled = f"{label}*{name}", f'NA*{name} + "{label}"*{name}', f"start(1)*{label}*{name}"
        chosen = rng.choice((name, name, rng.choice(plain), *labelled))
        if chosen in labelled:
            labels.append(label)
        return chosen

    def terms(*names):
        return rng.choice((" + ", "+", " +\n  ", "  # ~\n + ")).join(map(term, names))

    def formula(*others):
        return fuzzing.expression(rng, (*labels, *others), rng.randint(0, 2))

    relations = (
        lambda: f"f =~ {terms('y', 'z', 'w')}",
        lambda: f"g =~ {terms(rng.choice('fuz'))}",
        lambda: f"p =~ 0; u + w ~ {terms('p', 'y')}",
        lambda: f"x ~ {terms('y', '1')}",
        lambda: f"y ~~ {terms('y', 'u')}",
    )
    lines = [f"y ~ {terms('x', 't')}", *(r() for r in rng.sample(relations, rng.randint(0, 3)))]
    others = (
        f"d := {formula('d2')}; d2 := {formula()}",
        f"{formula()} == {formula()}",
        f"{rng.choice(labels)} == {formula('.p1.')}",
    )
    lines += rng.sample(others, rng.choice((0, 1, 1, 2, 3)))
    rng.shuffle(lines)
    return rng.choice(("{}", "{}", "{}", "model <- '\n{}\n'")).format("\n".join(lines))


def groups(rng):
    """The same in two groups: in blocks, or with vectors for modifiers and a call."""
    first, second = (lavaan(rng).removeprefix("model <- '").removesuffix("'") for _ in range(2))
    if rng.random() < 0.3:
        return f"group: a\n{first}\ngroup: b\n{second}"
    others = ("a", "NA", "0.5", '""', "1/2")
    text = re.sub(r"\b(a|b|NA)\*", lambda x: f"c({x[1]}, {rng.choice(others)})*", first)
    arguments = (
        "sample.cov = list(a = S, b = S), sample.nobs = c(50, 60)",
        'data = d, group = "g", group.label = 1:2',
        'group.equal = c("loadings", "intercepts"), group.partial = "f =~ z", sample.nobs = 5:6',
    )
    return f"sem('{text}', {rng.choice(arguments)}{rng.choice(('', ', effect.coding = T'))})"


TARGETS = {lavaan: gs.Model.from_lavaan, groups: gs.Groups.from_lavaan}


def run(generate, count, seed=0):
    return fuzzing.fuzz(TARGETS[generate], generate, count, seed, FRAGMENTS)


def test_damaged_text_gives_a_model_or_a_message():
    accepted, faults = run(lavaan, 1500)
    assert faults == []
    assert 150 < accepted < 1350


def test_damaged_text_gives_groups_or_a_message():
    accepted, faults = run(groups, 500)
    assert faults == []
    assert 25 < accepted < 450


if __name__ == "__main__":
    runs = [run(generate, *map(int, sys.argv[1:])) for generate in TARGETS]
    accepted, faults = sum(count for count, _ in runs), [x for _, found in runs for x in found]
    for text, what in faults:
        print(f"{what:.200}: {text!a:.1000}")
    print(f"{accepted} accepted, {len(faults)} faults")
    raise SystemExit(bool(faults))
