"""The default backend beside Singular and PARI/GP, whose times go into `extra_info`."""

import pytest

import gaussym as gs
from benchmarks.peers import pari, singular
from benchmarks.peers.problem import Problem
from benchmarks.peers.race import race
from benchmarks.workloads import HEADLINE, OTHER_FAMILIES

WORKLOADS = HEADLINE + OTHER_FAMILIES


@pytest.mark.cases(
    "workload, n",
    [(w, w.size) for w in WORKLOADS],
    [(w, w.sizes[0] if w.sizes[0] > 1 else w.sizes[1]) for w in WORKLOADS],
)
def test_beside_the_peers(measure, benchmark, quick, workload, n):
    table = "peers" if workload in HEADLINE else "other families"
    parts = measure(
        workload.derive, lambda: workload.build(n, None), table=table, case=workload.name, n=n
    )
    problem, result = Problem.of(workload, n), gs.block([parts])
    numbers, (height, width) = result.subs(problem.point), result.shape
    expected = [numbers.scalar(i, j).constant for i in range(height) for j in range(width)]
    assert None not in expected
    benchmark.extra_info["terms"] = result.size_in_terms()
    benchmark.extra_info["peers"] = {
        peer.NAME: race(peer, problem, expected, quick) for peer in (singular, pari)
    }
