"""Reading new papers, in a run that outlives the tab."""

from evalatlas.ui.adding import following, starting
from evalatlas.ui.frame import tool_frame

page = tool_frame("Add papers")
is_running = following.show(page)
starting.show(page, is_running)
