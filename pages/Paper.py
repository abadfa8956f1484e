"""One paper: its answers, their evidence, and corrections."""

from evalatlas.ui import paper
from evalatlas.ui.components.frame import frame

paper.show(frame("Paper", show_title=False))
