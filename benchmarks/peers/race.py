"""Run a peer's recipes against each other, and time them by the peer's own clock."""

import shutil
import subprocess
import tempfile
import threading
from fractions import Fraction
from math import ceil
from pathlib import Path

TIME_LIMIT = 15.0
_CHECK_LIMIT = 120.0


def race(peer, problem, expected, quick):
    """The peer's "plain" and "best" recipes with their seconds; None if it is not installed.

    The plain recipe calls the peer's own inverse, as most users would. The best is the fastest
    of all, some of which are as much tuned as gaussym is. Seconds are None past the time limit.
    Each time that is reported is of a recipe whose result was checked against `expected`.
    """
    if not shutil.which(peer.COMMAND[0]):
        return None
    plain, *tuned = peer.recipes(problem)

    def checked(recipe, **repeats):
        seconds, entries = run(peer, problem, recipe, TIME_LIMIT, evaluate=True, **repeats)
        assert seconds is None or entries == expected, f"{peer.NAME} ({recipe}) disagrees"
        return seconds

    times = {plain: checked(plain)}
    for recipe in tuned:
        # One that has taken far longer than the leader cannot win.
        limit = min([TIME_LIMIT, *(0.5 + 2 * t for t in times.values() if t is not None)])
        times[recipe] = checked(recipe) if quick else run(peer, problem, recipe, limit)[0]
    finished = sorted((recipe for recipe in times if times[recipe] is not None), key=times.get)
    if not quick:
        close = [recipe for recipe in finished[:3] if times[recipe] <= 1.5 * times[finished[0]]]
        for recipe in {*close, *([plain] if plain in finished and times[plain] < 2 else [])}:
            rounds = ceil(100 * peer.TICK / times[recipe])
            batches = min(20, ceil(1 / (rounds * times[recipe])))
            # The first time stands unless it is too short for the clock.
            first = times[recipe] if rounds == 1 else TIME_LIMIT
            times[recipe] = min(first, checked(recipe, batches=batches, rounds=rounds) or first)
        finished = sorted(close, key=times.get)
    best = finished[0] if finished else plain
    return {
        "plain": {"recipe": plain, "seconds": times[plain]},
        "best": {"recipe": best, "seconds": times[best]},
        "tried": times,
        "limit": TIME_LIMIT,
    }


def run(peer, problem, recipe, limit, batches=1, rounds=1, evaluate=False):
    """The least seconds of a round, or None past the limit, and the entries at the point."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "script")
        path.write_text(peer.script(problem, recipe, batches, rounds, evaluate))
        with subprocess.Popen(
            [*peer.COMMAND, path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            late = threading.Event()
            alarm = threading.Timer(limit, lambda: (late.set(), process.kill()))
            try:
                ready = process.stdout.readline()
                assert ready == "ready\n", f"{peer.NAME} ({recipe}) says: {ready}"
                alarm.start()
                ticks = [process.stdout.readline().strip() for _ in range(batches)]
                alarm.cancel()
                if late.is_set():
                    return None, []
                assert all(map(str.isdigit, ticks)), f"{peer.NAME} ({recipe}) says: {ticks}"
                alarm = threading.Timer(_CHECK_LIMIT, process.kill)
                alarm.start()
                entries = [Fraction(line) for line in process.stdout]
                assert not process.wait(), f"{peer.NAME} ({recipe}) did not finish evaluating"
            finally:
                alarm.cancel()
                process.kill()
    return max(1, min(map(int, ticks))) * peer.TICK / rounds, entries
