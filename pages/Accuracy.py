"""How often the readers are right."""

from evalatlas.ui import accuracy, controls
from evalatlas.ui.frame import frame

page = frame("Accuracy")
controls.views(page, accuracy.VIEWS)
