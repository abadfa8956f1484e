"""One paper: its answers, their evidence, and corrections."""

from evalatlas.ui.frame import frame
from evalatlas.ui.paper import answers, header, history, readings
from evalatlas.ui.paper.state import open_paper

paper = open_paper(frame("Paper", show_title=False))
header.show(paper)
answers.show(paper)
history.show(paper)
readings.show(paper)
