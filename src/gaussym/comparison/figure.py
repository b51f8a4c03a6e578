"""A figure that a notebook shows without pyplot. Importing this needs matplotlib."""

from io import BytesIO

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """IPython learns to draw a plain `Figure` only once pyplot has loaded its inline backend."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()
