"""Turn the positions that a graph gives into those of a drawing, in points."""

from cmath import phase
from itertools import combinations
from math import sqrt

from gaussym.model.markup import Link
from gaussym.model.model import Model
from gaussym.printing.text import text_width

HEIGHT = 29.0
_LEAST_WIDTH = 43.0
_GAP = 30.0
_ARROWHEAD = 7.0
_MOST_GROWTH = 4.0
_MOST_COMPARED = 300
_SAMPLES = 200
_SIDES = (1 + 0j, -1 + 0j, 1j, -1j)
_LOOP = (6j, -6j, 7 + 8j, 26 + 12j, 26 - 12j, 7 - 8j)


class Placement:
    """Where each node and each curved arrow goes. A point is a complex number, with y upwards.

    As on dagitty's site, each axis is stretched to fill the page. The page then grows until the
    nodes keep apart. Nodes that have no position stand in a row below the others.
    """

    def __init__(self, model: Model) -> None:
        markup, self._latent = model.markup, set(model.latent)
        self.widths = {x: max(_LEAST_WIDTH, 7.5 * text_width(x) + 18) for x in model.variables}
        self._bends = markup.bends
        self._neighbours: dict[str, list[str]] = {name: [] for name in model.variables}
        for i, j in (*model.system.structure.nonzero(), *model.system.finite_errors.nonzero()):
            self._neighbours[model.variables[i]].append(model.variables[j])
            self._neighbours[model.variables[j]].append(model.variables[i])
        xs, ys = zip(*markup.positions.values(), *markup.bends.values(), strict=True)
        self._box = min(xs), max(ys), max(xs) - min(xs) or 1, max(ys) - min(ys) or 1
        self._height = 120 * sqrt(len(xs))
        self.centres = {name: self._on_page(*place) for name, place in markup.positions.items()}
        growth = self._growth()
        self._height *= growth
        self.centres = {name: growth * centre for name, centre in self.centres.items()}
        left = 0.0
        for name, width in self.widths.items():
            if name not in self.centres:
                self.centres[name] = complex(left + width / 2, -3 * HEIGHT)
                left += width + 2 * _GAP

    def node(self, name: str) -> dict[str, str]:
        """Graphviz's attributes for a node."""
        width = f"{self.widths[name] / 72:.2f}"
        return {"pos": _text(self.centres[name]), "width": width, "fixedsize": "true"}

    def constant(self) -> dict[str, str]:
        """Those for the triangle of the intercepts, which has the lower left corner."""
        return {"pos": _text(complex(-3 * _GAP, -3 * HEIGHT))}

    def arrow(self, link: Link) -> dict[str, str]:
        """Graphviz's attributes for a curved arrow. There are none for one that it should route."""
        first, kind, last = link
        start, end = self.centres[first], self.centres[last]
        if link in self._bends:
            control = self._on_page(*self._bends[link])
        elif kind == "<->":
            upwards = 1j if start.real <= end.real else -1j
            control = (start + end) / 2 + 0.3 * upwards * (end - start)
        else:
            return {}

        def at(t: float) -> complex:
            return (1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end

        def is_free(t: float) -> bool:
            return not (self._covers(first, at(t)) or self._covers(last, at(t)))

        free = [t for k in range(_SAMPLES) if is_free(t := k / _SAMPLES)]
        if not free:
            return {}
        tips = at(free[0]), at(free[-1])
        heads = tips if kind == "<->" else tips[1:]
        shaft = [t for t in free if all(abs(at(t) - tip) >= _ARROWHEAD for tip in heads)]
        if not shaft:
            return {}
        a, b = shaft[0], shaft[-1]
        # The piece of the quadratic curve between a and b, as the cubic one that Graphviz takes.
        middle = 2 * at((a + b) / 2) - (at(a) + at(b)) / 2
        cubic = at(a), (at(a) + 2 * middle) / 3, (at(b) + 2 * middle) / 3, at(b)
        ends = [f"s,{_text(tips[0])}"] * (kind == "<->") + [f"e,{_text(tips[1])}"]
        outward = control - (start + end) / 2
        label = at(0.5) + 10 * (outward / abs(outward) if outward else 1j)
        return {"pos": " ".join([*ends, *map(_text, cubic)]), "lp": _text(label)}

    def loop(self, name: str, label: str) -> dict[str, str]:
        """Those for the loop of a variance, on the side that is farthest from the node's arrows."""
        centre = self.centres[name]
        towards = [x for other in self._neighbours[name] if (x := self.centres[other] - centre)]
        side = max(_SIDES, key=lambda z: min((abs(phase(x / z)) for x in towards), default=0))
        edge = centre + side * (self.widths[name] if side.real else HEIGHT) / 2
        # Each point is so far out from the node's edge, and so far along it.
        start, end, *cubic = (edge + side * z for z in _LOOP)
        reach = 22 + 3 * text_width(label) if side.real else 30
        points = [f"s,{_text(start)}", f"e,{_text(end)}", *map(_text, cubic)]
        return {"pos": " ".join(points), "lp": _text(edge + side * reach)}

    def _on_page(self, x: float, y: float) -> complex:
        left, bottom, across, up = self._box
        return self._height * complex(1.5 * (x - left) / across, (bottom - y) / up)

    def _growth(self) -> float:
        """The factor by which the page must grow for each node to keep clear of the others."""
        if len(self.centres) > _MOST_COMPARED:
            return 1.0
        tightest = 1.0
        for (x, here), (y, there) in combinations(self.centres.items(), 2):
            across = abs((here - there).real) / ((self.widths[x] + self.widths[y]) / 2 + 2 * _GAP)
            up = abs((here - there).imag) / (HEIGHT + _GAP)
            tightest = min(tightest, max(across, up))
        return 1 / max(tightest, 1 / _MOST_GROWTH)

    def _covers(self, name: str, point: complex) -> bool:
        offset = point - self.centres[name]
        x, y = 2 * abs(offset.real) / self.widths[name], 2 * abs(offset.imag) / HEIGHT
        return (x * x + y * y if name in self._latent else max(x, y)) < 1


def _text(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
