"""Terms, their spellings, and merging them."""

from evalatlas.ui import terms
from evalatlas.ui.components.frame import frame

page = frame("Terms")
page.require_papers()
terms.show(page)
