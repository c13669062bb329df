"""A definition's flow as a picture, which templates/graph.html renders."""

from stepwell_api.console.drawing.picture import Drawing, draw
from stepwell_api.console.drawing.progress import Progress

__all__ = ["Drawing", "Progress", "draw"]
