"""What one paper's evaluation seems to leave out."""

from evalatlas.ui import check
from evalatlas.ui.components.frame import tool_frame

check.show(tool_frame("Check a paper"))
