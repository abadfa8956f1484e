"""Tools for an evaluation of your own."""

from evalatlas.ui import workbench
from evalatlas.ui.components import controls
from evalatlas.ui.components.frame import tool_frame

controls.views(tool_frame("Workbench"), workbench.VIEWS)
