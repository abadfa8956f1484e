"""Tools for an evaluation of your own."""

from evalatlas.ui import controls, workbench
from evalatlas.ui.frame import tool_frame

controls.views(tool_frame("Workbench"), workbench.VIEWS)
