"""Where each backend's time goes. Run with `python -m benchmarks.shares`."""

from collections import Counter
from time import perf_counter

import gaussym as gs
from benchmarks.report import ENGINES, markdown
from benchmarks.workloads import HEADLINE

GROUPS = {
    "products": ("multiply", "power"),
    "sums": ("add", "sum", "negate"),
    "gcds and divisions": ("gcd", "divide", "content", "proves_irreducible"),
}
SIZES = {"ar1": 100, "DAG": 40, "smoother": 20, "factors": 3}


def clocked(name, spent):
    """A new backend that adds the time of its outermost calls to `spent`, by group."""
    backend, running = type(gs.get_backend(name))(), []

    def timed(group, operation):
        def call(*arguments):
            running.append(perf_counter())
            result = operation(*arguments)
            seconds = perf_counter() - running.pop()
            spent[group] += 0 if running else seconds
            return result

        return call

    for group, operations in GROUPS.items():
        for operation in operations:
            setattr(backend, operation, timed(group, getattr(backend, operation)))
    return backend


def shares(workload, name):
    """Of the fastest of three rounds. The clock's own cost falls under the rest."""
    spent, rounds = Counter(), []
    backend = clocked(name, spent)
    for _ in range(3):
        model = workload.build(SIZES[workload.name], backend)
        backend.clear_caches()
        spent.clear()
        start = perf_counter()
        results = workload.derive(model)
        rounds.append((perf_counter() - start, [spent[group] for group in GROUPS]))
        del results
    total, parts = min(rounds)
    return [f"{part / total:.0%}" for part in (*parts, total - sum(parts))]


if __name__ == "__main__":
    rows = [
        [f"{workload} {SIZES[workload.name]}", engine, *shares(workload, name)]
        for workload in HEADLINE
        if workload.name in SIZES
        for name, engine in ENGINES.items()
    ]
    print(markdown("Where the time goes", ["Workload", "Backend", *GROUPS, "the rest"], rows))
