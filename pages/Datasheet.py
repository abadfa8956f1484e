"""The Human Evaluation Datasheet: fill one in, or compare two."""

from evalatlas.ui import controls, datasheet
from evalatlas.ui.frame import tool_frame

page = tool_frame("Datasheet")
datasheet.credit(page)
controls.views(page, datasheet.VIEWS)
