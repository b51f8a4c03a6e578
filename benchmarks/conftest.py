"""Each benchmark checks its result, and none asserts on a time.

pytest benchmarks --quick                           # everything once, at small sizes
pytest benchmarks --benchmark-json=timings.json     # in full, on an idle machine
python -m benchmarks.report timings.json --plot scaling.png
"""

import gc
from importlib.metadata import version
from math import ceil
from time import perf_counter

import pytest
from sympy.core.cache import clear_cache

import gaussym as gs
from gaussym.comparison.timing import warm_up

_MOST_ROUNDS = 20
_SECONDS_TO_SPEND = 0.3


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run each benchmark once, at small sizes")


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
    machine_info["versions"] = {x: version(x) for x in ("python-flint", "symengine", "sympy")}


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
    A function that takes many seconds can be run just `once`.
    """
    engines = [gs.get_backend(name) for name in gs.available_backends()]

    def measure(function, build=None, *, table, once=False, **labels):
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
        if not (quick or once):
            # An untimed round pays for first calls, and shows how many rounds there is time for.
            start = perf_counter()
            function(*setup()[0])
            rounds = min(_MOST_ROUNDS, max(2, ceil(_SECONDS_TO_SPEND / (perf_counter() - start))))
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
