"""Each benchmark checks its result, and none asserts on a time.

pytest benchmarks --quick                         # everything once, at small sizes
pytest benchmarks --benchmark-json=times.json     # in full, on an idle machine
pytest benchmarks/test_peers.py                   # the twelve workloads beside the peers
pytest benchmarks/test_peers.py --no-peers        # gaussym's side of them alone
python -m benchmarks.report times.json --plot scaling.png
"""

import gc
from importlib.metadata import distributions
from math import ceil
from time import perf_counter

import pytest
from sympy.core.cache import clear_cache

import gaussym as gs
from benchmarks.workloads import warm_up

_MOST_ROUNDS = 30
_SLOW_SECONDS = 1


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run each benchmark once, at small sizes")
    parser.addoption("--no-peers", action="store_true", help="do not run Singular, PARI/GP or FORM")


def pytest_generate_tests(metafunc):
    """A test marked `cases(names, full, quick)` is parametrized by the kind of run."""
    for mark in metafunc.definition.iter_markers("cases"):
        names, full, quick = mark.args
        metafunc.parametrize(names, quick if metafunc.config.option.quick else full, ids=str)


def pytest_configure(config):
    config.addinivalue_line("markers", "cases(names, full, quick): parameters for each kind of run")


def pytest_benchmark_update_json(config, output_json):
    output_json["quick"] = config.option.quick
    output_json["failures"] = config.pluginmanager.get_plugin("session").testsfailed


def pytest_benchmark_update_machine_info(machine_info):
    names = ("python-flint", "symengine", "sympy", "form-bin", "casadi", "statsmodels")
    installed = (package for name in names for package in distributions(name=name))
    machine_info["versions"] = {package.name: package.version for package in installed}


@pytest.fixture(scope="session", autouse=True)
def _warm_backends():
    for name in gs.available_backends():
        warm_up(name)
    gc.freeze()  # so that collections in a timing do not walk all that was imported


@pytest.fixture(params=gs.available_backends())
def backend(request):
    return request.param


@pytest.fixture
def quick(request):
    return request.config.option.quick


@pytest.fixture
def measure(benchmark, quick):
    """Time `function(build())`, each round on a fresh build and with all caches empty.

    The result of the last round is returned. `table` and `labels` place the time in the report.
    The rounds take about `seconds` together; a function slower than a second gets just one.
    """
    engines = [gs.get_backend(name) for name in gs.available_backends()]

    def measure(function, build=None, *, table, seconds=0.15, **labels):
        borrowed = []

        def setup():
            arguments = (build(),) if build else ()
            clear_cache()
            for engine in engines:
                engine.clear_caches()
            gc.collect()
            borrowed.append(sum(engine.borrowed_seconds for engine in engines))
            return arguments, {}

        def teardown(*_):
            borrowed[-1] = sum(engine.borrowed_seconds for engine in engines) - borrowed[-1]

        rounds = 1
        if not quick:
            # An untimed round pays for first calls, and shows how many rounds there is time for.
            start = perf_counter()
            function(*setup()[0])
            elapsed = perf_counter() - start
            fewest = 1 if elapsed > _SLOW_SECONDS else 2
            rounds = min(_MOST_ROUNDS, max(fewest, ceil(seconds / elapsed)))
            borrowed.clear()
        benchmark.group = " ".join(
            [table, *(str(labels[key]) for key in ("case", "n") if key in labels)]
        )
        result = benchmark.pedantic(function, setup=setup, teardown=teardown, rounds=rounds)
        benchmark.extra_info.update(labels, table=table)
        if not benchmark.disabled:
            benchmark.extra_info["borrowed share"] = sum(borrowed) / benchmark.stats["total"]
        return result

    return measure


@pytest.fixture
def other(backend):
    """A second backend, to check the first against. Together the pairs link all the backends."""
    return "sympy" if backend == "flint" else "flint"
