"""Damaged equations of groups. For a long run, run this file with a count, and a seed."""

import sys

import fuzzing
import gaussym as gs

FRAGMENTS = (*fuzzing.FRAGMENTS, "\ngroup: ", "\ngroup: a\n", ", n = ", "`", "\nknown a\n")


def groups(rng):
    """Equations for all groups or for each, and a definition across them."""
    first, second = "y = a*x + N(0, v)", "y = b*x + N(0, v); h := 2*b"
    blocks = rng.choice(((first, second), (first, fuzzing.equations(rng))))
    size = rng.choice(("", ", n = 40", ", n = 2*k"))
    common = rng.choice(("", "x = N(0, 1)\n", "positive v\n"))
    last = f"d := {fuzzing.expression(rng, ('a', 'b', 'v', 'h', '2'), 1)}"
    return f"{common}group: a{size}\n{blocks[0]}\ngroup: `b, c`{size}\n{blocks[1]}\n{last}"


def run(count, seed=0):
    return fuzzing.fuzz(lambda text: str(gs.Groups.parse(text)), groups, count, seed, FRAGMENTS)


def test_damaged_text_gives_groups_or_a_message():
    accepted, faults = run(200)
    assert faults == []
    assert 10 < accepted < 190


if __name__ == "__main__":
    accepted, faults = run(*map(int, sys.argv[1:]))
    for text, what in faults:
        print(f"{what:.200}: {text!a:.1000}")
    print(f"{accepted} accepted, {len(faults)} faults")
    raise SystemExit(bool(faults))
