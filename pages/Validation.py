"""Random samples and their blind labels."""

from evalatlas.ui import actions, controls, validation
from evalatlas.ui.frame import frame

page = frame("Validation")
actions.show_outcome()
controls.views(page, validation.VIEWS)
