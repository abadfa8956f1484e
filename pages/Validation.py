"""Random samples and their blind labels."""

from evalatlas.ui import validation
from evalatlas.ui.components import actions, controls
from evalatlas.ui.components.frame import frame

page = frame("Validation")
actions.show_outcome()
controls.views(page, validation.VIEWS)
