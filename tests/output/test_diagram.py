import shutil
from xml.etree import ElementTree

import graphviz
import pytest
import sympy

import gaussym as gs
from gaussym.output.diagram import path_diagram

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")

EQUATIONS = """
f = N(0, 1)
z = N(0, w)
x = mu + a*f + N(0, u)
y = (1 - b)*f + N(0, v)
cov(f, z) = c
cov(x, y) = d
latent f
"""


def statement(diagram, start):
    (line,) = (line for line in diagram.body if line.strip().startswith(start))
    return line


def test_conventions(backend):
    diagram = gs.Model.parse(EQUATIONS, backend=backend).diagram()
    assert isinstance(diagram, graphviz.Digraph)
    assert "shape=ellipse" in statement(diagram, "f [")
    assert "shape=box" in statement(diagram, "x [")
    assert '[label=" 1 - b "]' in statement(diagram, "f -> y")
    assert '[label=" mu "]' in statement(diagram, '"the constant" -> x')
    for start, label in (("f:n -> z:n", "c"), ("x -> x", "u")):
        assert f'label=" {label} "' in statement(diagram, start)
        assert "dir=both" in statement(diagram, start)
    assert 'label=" d "' in statement(diagram, '"cov(x, y)"')
    assert all("dir=back" in statement(diagram, f'{end}:s -> "cov(x, y)"') for end in "xy")


def test_variances_and_intercepts_can_be_left_out():
    source = path_diagram(gs.Model.parse(EQUATIONS), variances=False, intercepts=False).source
    assert "x -> x" not in source
    assert "triangle" not in source


def test_the_diagonal_of_l_is_divided_out():
    diagram = gs.Model.from_matrices([[1, 0], ["a", "d"]], gs.identity(2)).diagram()
    assert " -a/d " in statement(diagram, "x0 -> x1")
    assert " 1/d^2 " in statement(diagram, "x1 -> x1")
    with pytest.raises(gs.ModelError, match="zero on its diagonal at x0"):
        gs.Model.from_matrices([[0, 1], [1, 0]], gs.identity(2)).diagram()


@needs_dot
def test_names_stay_text():
    names = ["<b>x</b>", "a:n", 'say "x"', "\\N\\", '\\"', "&amp;", "node", "収入", "a -> b"]
    errors = [[sympy.Symbol("<i>v</i>") if x == y else 1 for y in names[:3]] for x in names[:3]]
    errors = gs.block([[gs.Matrix(errors), gs.zeros(3, 6)], [gs.zeros(6, 3), gs.identity(6)]])
    model = gs.Model.from_matrices(gs.ar1(8).structure(), errors, names)
    svg = ElementTree.fromstring(model.diagram()._repr_mimebundle_()["image/svg+xml"])
    texts = {text.text.strip() for text in svg.iter("{http://www.w3.org/2000/svg}text")}
    assert texts == {*names, "`<i>v</i>`", "a", "1"}


@needs_dot
@pytest.mark.parametrize(("name", "start"), [("m.png", b"\x89PNG"), ("m.PDF", b"%PDF")])
def test_the_suffix_gives_the_format(tmp_path, name, start):
    gs.Model.parse(EQUATIONS).diagram().write(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert len(list(tmp_path.iterdir())) == 1


def test_without_dot_the_text_still_works(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    diagram = gs.ar1(1).diagram()
    diagram.write(tmp_path / "m.dot")
    assert "x0 -> x1" in (tmp_path / "m.dot").read_text()
    assert "install Graphviz" in diagram._repr_mimebundle_()["text/plain"]
    for draw in (diagram.write, diagram.render):
        with pytest.raises(gs.GaussymError, match="install Graphviz"):
            draw(tmp_path / "m.svg")


def test_bad_requests(tmp_path):
    with pytest.raises(gs.ModelError, match="names no format"):
        gs.ar1(1).diagram().write(tmp_path / "m.docx")
    with pytest.raises(gs.GaussymError, match="cannot write"):
        gs.ar1(1).diagram().write(tmp_path / "missing" / "m.gv")
    with pytest.raises(gs.TooLargeError, match="smaller model"):
        gs.ar1(1100).diagram().pipe()


def test_long_labels_share_one_search(monkeypatch):
    searches, search = [], gs.Scalar._short_forms

    def counted(self, formulas):
        searches.append(len(formulas))
        return search(self, formulas)

    model = gs.Model.parse("; ".join(f"x{k} = N(0, (a + b + c)^{k})" for k in (3, 4, 5)))
    monkeypatch.setattr(gs.Scalar, "_short_forms", counted)
    source = path_diagram(model).source
    assert searches == [3]
    assert all(f" (a + b + c)^{k} " in source for k in (3, 4, 5))
