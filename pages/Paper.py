"""One paper: its answers, their evidence, and corrections."""

from evalatlas.ui import paper
from evalatlas.ui.components.frame import frame

paper.show(frame("Paper", has_sidebar=False))
