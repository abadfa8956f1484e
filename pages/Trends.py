"""Methods, tasks and terms over the years."""

from evalatlas.ui import controls, trends
from evalatlas.ui.frame import frame

page = frame("Trends")
page.require_papers()
controls.views(page, trends.VIEWS)
