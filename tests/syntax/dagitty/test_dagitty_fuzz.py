"""Damaged graphs. For a long run, run this file with a count such as 100000, and a seed."""

import sys

import fuzzing
import gaussym as gs

NAMES = ("x", "y", "z", "v_x", "1", "a.", "σ", '"a b"', '"<b>\\"&:"', "dag", "node")
MARKS = ("latent", "e", "o", "adjusted", "s", "eps=2", 'pos="0,1"', 'pos="2,-1.5"', 'label="?"')
FRAGMENTS = (
    *fuzzing.FRAGMENTS,
    *NAMES,
    *MARKS,
    *("->", "<-", "<->", "--", "@->", "/*", "*/", "//", "beta=", "NA", "pag", "digraph", "graph"),
    *("{" * 300, "dagitty(", "“", "”"),
)


def graph(rng):
    """Well-formed statements, which often make a model."""

    def end():
        several = rng.choice((" ", ", ", " -> ")).join(rng.sample(NAMES[:-1], 2))
        return rng.choice((*NAMES, f"{{{several}}}"))

    def chain():
        ends = [end() for _ in range(rng.randint(2, 3))]
        beta = rng.choice(("a", "-.1", f'"{fuzzing.expression(rng, depth=1)}"'))
        attributes = rng.choice(("", "", f" [beta={beta}]", ' [pos="1,1"]'))
        return rng.choice((" -> ", "<-", " <-> ")).join(ends) + attributes

    lines = [chain() for _ in range(rng.randint(1, 3))]
    lines += [f"{x} [{','.join(rng.sample(MARKS, 2))}]" for x in rng.sample(NAMES[:-1], 3)]
    rng.shuffle(lines)
    frame = rng.choice(("dag {{\n{}\n}}", 'dag{{bb="0,0,1,1" {}}}', "{}", "dagitty('dag{{{}}}')"))
    return frame.format(rng.choice(("\n", "; ", "  # note\n")).join(lines))


def read_draw_and_save(text):
    model = gs.Model.from_dagitty(text)
    assert model.diagram().source
    assert gs.Model.from_json(model.to_json()).markup == model.markup


def run(count, seed=0):
    return fuzzing.fuzz(read_draw_and_save, graph, count, seed, FRAGMENTS)


def test_damaged_text_gives_a_model_or_a_message():
    accepted, faults = run(500)
    assert faults == []
    assert 50 < accepted < 450


if __name__ == "__main__":
    accepted, faults = run(*map(int, sys.argv[1:]))
    for text, what in faults:
        print(f"{what:.200}: {text!a:.1000}")
    print(f"{accepted} accepted, {len(faults)} faults")
    raise SystemExit(bool(faults))
