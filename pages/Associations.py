"""Which terms appear in the same papers."""

from evalatlas.ui import associations, controls
from evalatlas.ui.frame import frame

page = frame("Associations")
page.require_papers()
controls.views(page, associations.VIEWS)
