"""What the papers on one task do."""

from evalatlas.ui import guide
from evalatlas.ui.components.frame import frame

page = frame("Task guide")
page.require_papers()
guide.show(page)
