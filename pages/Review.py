"""The queue of answers to check."""

from evalatlas.ui import review
from evalatlas.ui.components.frame import frame

page = frame("Review")
page.require_papers()
review.show(page)
