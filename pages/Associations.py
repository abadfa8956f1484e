"""Which terms appear in the same papers."""

from evalatlas.ui import associations
from evalatlas.ui.components import controls
from evalatlas.ui.components.frame import frame

page = frame("Associations")
page.require_papers()
controls.views(page, associations.VIEWS)
