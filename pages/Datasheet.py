"""The Human Evaluation Datasheet: fill one in, or compare two."""

from evalatlas.ui import datasheet
from evalatlas.ui.components.frame import tool_frame

datasheet.show(tool_frame("Datasheet"))
