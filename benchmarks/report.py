"""Markdown tables and the scaling plot, from the JSON of `pytest benchmarks --benchmark-json`.

Of several files, a later one replaces the times that it has.
"""

import json
from collections import defaultdict
from functools import partial
from statistics import geometric_mean

import click

from gaussym.comparison.plot import log_log, new_figure
from gaussym.comparison.table import duration, factor

NOT_MEASURED = "not measured"
ENGINES = {"sympy": "SymPy", "symengine": "SymEngine", "flint": "FLINT"}
_FAR_SLOWER = 2
_CLOCKS = """Each peer is timed by its own clock, without its start: Singular and PARI/GP in wall
time, and FORM in processor time. FORM's "rows" leaves each row of V as one polynomial.
"""


def read(runs):
    """{table: {(case, n): {who: record}}}; a record has the labels and the fastest round."""
    tables = defaultdict(lambda: defaultdict(dict))
    for benchmark in (benchmark for run in runs for benchmark in run["benchmarks"]):
        record = benchmark["extra_info"]
        record["seconds"] = benchmark["stats"]["min"] / record.get("calls", 1)
        row = tables[record["table"]][record.get("case"), record.get("n")]
        row.setdefault(record.get("who"), {}).update(record)
    return tables


def largest(rows):
    """Each case at its largest size only."""
    sizes = defaultdict(list)
    for case, n in rows:
        sizes[case].append(n)
    return {(case, n): who for (case, n), who in rows.items() if n == max(sizes[case])}


def markdown(title, header, rows):
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join([f"### {title}\n", *(f"| {' | '.join(map(str, x))} |" for x in lines)]) + "\n"


def label(case, n):
    return " ".join(str(part) for part in (case, n) if part is not None)


def time(record):
    if record is None:
        return NOT_MEASURED
    share = record.get("borrowed share")
    return duration(record["seconds"]) + (f" ({share:.0%} borrowed)" if share else "")


def ratio(slow, fast):
    return speed_up(slow["seconds"] / fast["seconds"]) if slow and fast else NOT_MEASURED


def speed_up(value):
    """A loss keeps enough digits to show as one."""
    return factor(value) if value >= 1 else f"{value:.2f}×"


def backends(title, rows):
    header = ["Model", "n", *ENGINES.values(), "SymPy / SymEngine", "SymPy / FLINT"]
    body = [
        [case, n or "", *(time(who.get(engine)) for engine in ENGINES)]
        + [ratio(who.get("sympy"), who.get(engine)) for engine in ("symengine", "flint")]
        for (case, n), who in rows.items()
    ]
    return markdown(title, header, body)


def peers(title, rows):
    """A table against the peers' best recipes, and one of the plain ones that are far slower."""
    records = {key: who[None] for key, who in rows.items()}
    names = list(dict.fromkeys(name for x in records.values() for name in x.get("peers", {})))
    if not names:
        body = [[label(*key), time(x)] for key, x in records.items()]
        return markdown(title, ["Workload", "gaussym"], body)

    ratios = {key: _peer_ratio(x, "best") for key, x in records.items()}
    values, bounds = zip(*ratios.values(), strict=True)
    mean = _bounded(all(values) and geometric_mean(values), any(bounds))
    best = [_peer_row(key, x, names, "best") for key, x in records.items()]
    best.append([f"Geometric mean of all {len(values)}", "", *[""] * len(names), mean])
    table = markdown(f"{title}: tuned recipes", ["Workload", "gaussym", *names, "Ratio"], best)

    having = {
        name
        for x in records.values()
        for name, peer in x.get("peers", {}).items()
        if peer and "plain" in peer
    }
    names = [name for name in names if name in having]
    plain = [
        _peer_row(key, x, names, "plain")
        for key, x in records.items()
        if _peer_ratio(x, "plain")[0] >= _FAR_SLOWER * ratios[key][0] > 0
    ]
    title = f"{title}: plain recipes, where they take at least {_FAR_SLOWER} times as long"
    header = ["Workload", "gaussym", *names, "Ratio"]
    return table + ("\n" + markdown(title, header, plain) if plain else "")


def _peer_row(key, ours, names, kind):
    cells = [_peer_time(ours.get("peers", {}).get(name), kind) for name in names]
    return [label(*key), time(ours), *cells, _bounded(*_peer_ratio(ours, kind))]


def _peer_time(peer, kind):
    if peer is None:
        return NOT_MEASURED
    if kind not in peer:
        return "no recipe"
    seconds, recipe, limit = (peer[kind][key] for key in ("seconds", "recipe", "limit"))
    return f"over {limit:g} s" if seconds is None else f"{duration(seconds)} ({recipe})"


def _peer_ratio(ours, kind):
    """The fastest peer's time over gaussym's, and whether that is only a lower bound."""
    outcomes = [peer[kind] for peer in ours.get("peers", {}).values() if peer and kind in peer]
    times = [(x["seconds"] or x["limit"], x["seconds"] is None) for x in outcomes]
    seconds, bound = min(times, default=(0, False))
    return seconds / ours["seconds"], bound


def _bounded(value, bound):
    return ("over " if bound else "") + speed_up(value) if value else NOT_MEASURED


def engine_alone(column, title, rows):
    """The engine's fastest recipe beside the backend on that engine."""
    body, ratios = [], []
    for key, who in rows.items():
        ours = who.get("backend")
        recipes = [x for name, x in who.items() if name != "backend"]
        best = min(recipes, key=lambda x: x["seconds"], default=None)
        cell = f"{time(best)} ({best['who']})" if best else NOT_MEASURED
        body.append([label(*key), cell, time(ours), ratio(best, ours)])
        if best and ours:
            ratios.append(best["seconds"] / ours["seconds"])
    mean = speed_up(geometric_mean(ratios)) if ratios else NOT_MEASURED
    header = ["Workload", column, "Backend", "Ratio"]
    return markdown(title, header, [*body, ["Geometric mean", "", "", mean]])


def shares(title, rows):
    records = [(key, x) for key, who in rows.items() for x in _in_order(who)]
    body = [
        [label(*key), ENGINES[x["who"]], *(f"{share:.0%}" for share in x["shares"].values())]
        for key, x in records
    ]
    return markdown(title, ["Workload", "Backend", *records[0][1]["shares"]], body)


def _in_order(who):
    return [who[engine] for engine in ENGINES if engine in who]


def scaling(title, rows):
    header = ["Result", "n", "Terms", "Time", "ns a term", "Peak memory", "Bytes a term"]
    body = []
    for (case, n), who in rows.items():
        x = who[None]
        peak = f"{x['peak'] / 1e6:,.0f} MB" if x["peak"] else NOT_MEASURED
        # The process's size moves by whole pages, which says nothing about a small result.
        held = f"{x['held'] / x['terms']:,.0f}" if x["held"] > 1e6 else ""
        per_term = f"{x['seconds'] / x['terms'] * 1e9:,.1f}"
        body.append([case, n, f"{x['terms']:,}", time(x), per_term, peak, held])
    note = "Terms are counted in both triangles, though a symmetric matrix stores one.\n"
    return markdown(title, header, body) + "\n" + note


def operations(title, rows):
    header = [
        f"{label(*key)} ({next(iter(who.values()))['terms']:,} terms)" for key, who in rows.items()
    ]
    names = dict.fromkeys(name for who in rows.values() for name in who)
    body = [[name, *(time(who.get(name)) for who in rows.values())] for name in names]
    return markdown(title, ["Operation", *header], body)


def side_by_side(title, rows):
    """Each contender's time, and that over the first's."""
    body = []
    for key, who in rows.items():
        for name, x in who.items():
            per_term = f" ({x['seconds'] / x['terms'] * 1e6:.1f} µs a term)" if "terms" in x else ""
            first = next(iter(who.values()))
            versus = "" if x is first else ratio(x, first)
            body.append([", ".join(filter(None, [label(*key), name])), time(x) + per_term, versus])
    return markdown(title, ["Case", "Time", "Over gaussym's"], body)


def against(other, title, rows, ours_over_theirs=False):
    """gaussym's time, that of the one other contender if there is one, and their ratio."""
    body = []
    for key, who in rows.items():
        ours = who.get("gaussym")
        theirs = next((x for name, x in who.items() if name != "gaussym"), None)
        pair = (ours, theirs) if ours_over_theirs else (theirs, ours)
        versus = [time(theirs), ratio(*pair)] if theirs else ["", ""]
        body.append([label(*key), time(ours), *versus])
    quotient = f"gaussym / {other}" if ours_over_theirs else f"{other} / gaussym"
    return markdown(title, ["Case", "gaussym", other, quotient], body)


def fits(title, rows):
    """gaussym's time, each peer's with its version, and the ratio to the faster of them."""
    names, body = ["lavaan", "semopy"], []
    for key, who in rows.items():
        ours = who[None]
        others = [ours.get("peers", {}).get(name) for name in names]
        cells = [f"{time(x)} ({x['version']})" if x else NOT_MEASURED for x in others]
        best = min(filter(None, others), key=lambda x: x["seconds"], default=None)
        body.append([label(*key), time(ours), *cells, ratio(best, ours)])
    return markdown(title, ["Model", "gaussym", *names, "Faster peer / gaussym"], body)


SECTIONS = {
    "peers": ("The FLINT backend and the peers", peers),
    "backends": ("The backends, with exactly equal results", backends),
    "shares": ("Where the time goes", shares),
    "sympy": ("SymPy alone and as a backend", partial(engine_alone, "DomainMatrix")),
    "symengine": ("SymEngine alone and as a backend", partial(engine_alone, "By hand")),
    "numbers": (
        "Exact answers from numbers",
        partial(against, "python-flint", ours_over_theirs=True),
    ),
    "scaling": ("Time and memory on the FLINT backend", scaling),
    "operations": ("After the derivation", operations),
    "to_sympy": ("One entry to SymPy", side_by_side),
    "compile": ("Compiled covariances", partial(against, "lambdify")),
    "steps": ("A log density as steps, and in CasADi", side_by_side),
    "steps of": ("Deriving steps", side_by_side),
    "kalman": ("The compiled Kalman filter, 10,000 steps", partial(against, "statsmodels")),
    "fit": ("A fit, from the model's text to standard errors", fits),
    "start-up": ("Start-up", side_by_side),
    "analysis": ("Identification and information", backends),
    "formulas": ("Time series and Bayes, with exactly equal results", backends),
}


def plot(tables):
    figure = new_figure(width=9, height=3.8)
    for axes, name in zip(figure.subplots(1, 2, sharey=True), ("ar1", "dlm"), strict=True):
        series = {engine: {} for engine in ENGINES}
        for (case, n), who in tables["scaling"].items():
            if case == f"covariance of {name}":
                series["flint"][n] = who[None]["seconds"]
        for (case, n), who in tables["backends"].items():
            for engine in ENGINES.keys() & who if case == name else ():
                series[engine][n] = who[engine]["seconds"]
        for engine, points in series.items():
            sizes = sorted(points)
            axes.plot(sizes, [points[n] for n in sizes], marker="o", label=ENGINES[engine])
        log_log(
            axes,
            [n for n in (5, 10, 20, 50, 100, 200, 500) if n <= max(series["flint"], default=5)],
        )
        axes.set_title(f"covariance of {name}(n)")
        axes.label_outer()
    axes.legend()
    return figure


@click.command(help=__doc__)
@click.argument("timings", type=click.File(), nargs=-1, required=True)
@click.option("--all", "every_size", is_flag=True, help="Show every size, not just the largest.")
@click.option("--plot", "picture", type=click.Path(dir_okay=False), help="Save the plot here.")
def main(timings, every_size, picture):
    runs = [json.load(file) for file in timings]
    tables, machine = read(runs), runs[-1]["machine_info"]
    if failures := sum(run["failures"] for run in runs):
        click.echo(f"**{failures} benchmarks failed: their times are not to be trusted.**\n")
    if any(run["quick"] for run in runs):
        click.echo("A quick run: one round at small sizes, which says nothing about speed.\n")
    for name, (title, section) in SECTIONS.items():
        if rows := tables[name]:
            shortened = section is backends and not every_size
            click.echo(section(title, largest(rows) if shortened else rows))
    if any("FORM" in who[None].get("peers", {}) for who in tables["peers"].values()):
        click.echo(_CLOCKS)
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    processor = f"{machine['cpu'].get('brand_raw')}, {machine['cpu'].get('count')} cores"
    click.echo(f"Fastest rounds, on {processor}; Python {machine['python_version']}, {versions}.")
    if picture:
        plot(tables).savefig(picture)


if __name__ == "__main__":
    main()
