"""Matplotlib figures as SVG, to go inside a page."""

import io
from collections.abc import Callable

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, ACCENT = "#1a365d", "#c05621"


def svg(draw: Callable[[Axes], object], x_label: str, y_label: str, height: float = 3.6) -> str:
    # Text stays text, which Matplotlib escapes, and a dollar sign in a name starts no formula.
    with matplotlib.rc_context(
        {"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "deepcuts"}
    ):
        # Narrow, so that its text can still be read at a phone's width.
        figure = Figure(figsize=(5.2, height), layout="constrained")
        axes = figure.subplots()
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        draw(axes)
        text = io.StringIO()
        figure.savefig(
            text,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    return text.getvalue()[text.getvalue().index("<svg") :]
