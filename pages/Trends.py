"""Methods, tasks and terms over the years."""

from evalatlas.ui import trends
from evalatlas.ui.components import controls
from evalatlas.ui.components.frame import frame

page = frame("Trends")
page.require_papers()
controls.views(page, trends.VIEWS)
