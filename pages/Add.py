"""Reading new papers, in a run that outlives the tab."""

from evalatlas.ui import add
from evalatlas.ui.components.frame import tool_frame

add.show(tool_frame("Add papers"))
