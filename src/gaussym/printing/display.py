"""The base class of every result: text, LaTeX, JSON, and display in a notebook."""

from abc import abstractmethod

from gaussym.errors import TooLargeError
from gaussym.printing.json import Document, dumps
from gaussym.printing.notebook import for_notebook
from gaussym.printing.style import Form, Symbols, styled


class Displayed:
    """A result that prints, typesets and saves itself.

    A subclass supplies `_text`, `_typeset` and `to_dict`, and need not pass the form or the symbols
    on to its parts. A dataclass needs `repr=False`, or else it writes a `__repr__` of its own.
    """

    # This is not an `ABC`, whose metaclass would slow down every `isinstance(x, Matrix)`.
    __slots__ = ()

    def text(self, *, full: bool = False, form: Form | None = None) -> str:
        """What `print` shows. With `full`, nothing is abbreviated.

        Formulas are in the short form, or with `form="expanded"` in lowest terms.

        >>> import gaussym as gs
        >>> print(gs.Scalar("(a + b)^2").text(form="expanded"))
        a^2 + 2*a*b + b^2
        """
        with styled(form):
            return self._text(full)

    def latex(self, *, form: Form | None = None, symbols: Symbols | None = None) -> str:
        r"""The whole result as LaTeX, without dollar signs. `form` is as for `text`.

        `symbols` gives the LaTeX of some names, and may hold names that the result lacks.
        `symbols="squares"` sets the builders' variances `v2` and `w2` as v² and w².

        >>> import gaussym as gs
        >>> print(gs.Scalar("l1^2/v2").latex(symbols={"l1": r"\lambda_1", "v2": "v^2"}))
        \frac{\lambda_1^{2}}{v^2}
        """
        with styled(form, symbols):
            return self._typeset()

    @abstractmethod
    def to_dict(self) -> Document:
        """The whole result as plain data, with each formula as a string."""

    def to_json(self) -> str:
        """The data of `to_dict` as JSON text.

        >>> import gaussym as gs, json
        >>> json.loads(gs.Matrix([["1 - a^2", 0]]).to_json())["entries"]
        [[0, 0, '1 - a^2']]
        """
        return dumps(self.to_dict())

    def __repr__(self) -> str:
        return self.text()

    def _text(self, full: bool) -> str:
        raise NotImplementedError

    def _typeset(self) -> str:
        raise NotImplementedError

    def _notebook_latex(self) -> str | None:
        """What a notebook typesets. A result that can be large abbreviates here, or gives None."""
        return self.latex()

    def _repr_latex_(self) -> str | None:
        """None makes a notebook show the text, which is abbreviated and which it can scroll."""
        try:
            latex = self._notebook_latex()
        except TooLargeError:
            return None
        return for_notebook(latex) if latex else None
