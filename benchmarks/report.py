"""Markdown tables and the scaling plot, from the JSON of `pytest benchmarks --benchmark-json`."""

import json
from collections import defaultdict
from statistics import geometric_mean

import click

from gaussym.comparison.plot import log_log, new_figure
from gaussym.comparison.table import duration, factor

NOT_MEASURED = "not measured"
ENGINES = {"sympy": "SymPy", "symengine": "SymEngine", "flint": "FLINT"}


def read(run):
    """{table: {(case, n): {who: record}}}; a record has the labels and the fastest round."""
    tables = defaultdict(lambda: defaultdict(dict))
    for benchmark in run["benchmarks"]:
        record = benchmark["extra_info"]
        record["seconds"] = benchmark["stats"]["min"] / record.get("calls", 1)
        tables[record["table"]][record.get("case"), record.get("n")][record.get("who")] = record
    return tables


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


def peers(title, rows, mean_of=0):
    """A table against the peers' best recipes, and one against their plain ones."""
    tables = []
    for kind in ("best", "plain"):
        body, ratios = [], []
        for (case, n), who in rows.items():
            ours, theirs = who[None], who[None].get("peers", {})
            cells = [_peer_time(peer, kind) for peer in theirs.values()]
            ratios.append(_peer_ratio(ours, kind))
            body.append([label(case, n), time(ours), *cells, _bounded(*ratios[-1])])
        tables.append(
            markdown(f"{title}: {kind} recipes", ["Workload", "gaussym", *theirs, "Ratio"], body)
        )
        if 0 < mean_of <= len(ratios):
            values, bounds = zip(*ratios[:mean_of], strict=True)
            mean = _bounded(all(values) and geometric_mean(values), any(bounds))
            tables.append(f"Geometric mean of the first {mean_of} ratios: {mean}\n")
    return "\n".join(tables)


def _peer_time(peer, kind):
    if peer is None:
        return NOT_MEASURED
    seconds, recipe = peer[kind]["seconds"], peer[kind]["recipe"]
    return f"over {peer['limit']:g} s" if seconds is None else f"{duration(seconds)} ({recipe})"


def _peer_ratio(ours, kind):
    """The faster peer's time over gaussym's, and whether that is only a lower bound."""
    measured = [peer for peer in ours.get("peers", {}).values() if peer]
    times = [
        (p["limit"], True) if (t := p[kind]["seconds"]) is None else (t, False) for p in measured
    ]
    seconds, bound = min(times, default=(0, False))
    return seconds / ours["seconds"], bound


def _bounded(value, bound):
    return ("over " if bound else "") + speed_up(value) if value else NOT_MEASURED


def by_hand(title, rows):
    header, body, means = ["Workload"], [[label(*key)] for key in rows], []
    for engine in ("sympy", "symengine"):
        header += [f"{ENGINES[engine]} by hand", "Backend", "Ratio"]
        pairs = [[w.get(f"{engine} {x}") for x in ("by hand", "backend")] for w in rows.values()]
        for line, (hand, ours) in zip(body, pairs, strict=True):
            line += [time(hand), time(ours), ratio(hand, ours)]
        ratios = [hand["seconds"] / ours["seconds"] for hand, ours in pairs if hand and ours]
        means += ["", "", speed_up(geometric_mean(ratios)) if ratios else NOT_MEASURED]
    return markdown(title, header, [*body, ["Geometric mean", *means]])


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


SECTIONS = {
    "backends": ("The backends as n grows, with exactly equal results", backends),
    "peers": ("FLINT backend and the peers", lambda title, rows: peers(title, rows, mean_of=7)),
    "other families": ("Other families of models", peers),
    "by hand": ("Each engine by hand and as a backend", by_hand),
    "scaling": ("Time and memory on the FLINT backend", scaling),
    "formulas": ("Time series and Bayes, with exactly equal results", backends),
    "analysis": ("Identification and information", backends),
    "operations": ("After the derivation", operations),
    "to_sympy": ("One entry to SymPy", side_by_side),
    "compile": ("Compiled covariances", side_by_side),
    "start-up": ("Start-up", side_by_side),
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
@click.argument("timings", type=click.File())
@click.option("--plot", "picture", type=click.Path(dir_okay=False), help="Save the plot here.")
def main(timings, picture):
    run = json.load(timings)
    tables, machine = read(run), run["machine_info"]
    if run["failures"]:
        click.echo(f"**{run['failures']} benchmarks failed: their times are not to be trusted.**\n")
    if run["quick"]:
        click.echo("A quick run: one round at small sizes, which says nothing about speed.\n")
    for name, (title, section) in SECTIONS.items():
        if tables[name]:
            click.echo(section(title, tables[name]))
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    processor = f"{machine['cpu'].get('brand_raw')}, {machine['cpu'].get('count')} cores"
    click.echo(f"Fastest rounds, on {processor}; Python {machine['python_version']}, {versions}.")
    if picture:
        plot(tables).savefig(picture)


if __name__ == "__main__":
    main()
