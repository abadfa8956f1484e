"""Whether LLM judges are compared with people, and how well they agree."""

from evalatlas.ui import judges
from evalatlas.ui.components.frame import frame

page = frame("Judge versus human")
page.require_papers()
judges.show(page)
