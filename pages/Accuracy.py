"""How often the readers are right."""

from evalatlas.ui import accuracy
from evalatlas.ui.components import controls
from evalatlas.ui.components.frame import frame

page = frame("Accuracy")
controls.views(page, accuracy.VIEWS)
