"""The Overview page."""

from evalatlas.ui import overview
from evalatlas.ui.components.frame import frame

overview.show(frame("Overview"))
