"""A searchable table of papers."""

from evalatlas.ui import papers
from evalatlas.ui.components.frame import frame

page = frame("Papers", has_own_search=True)
papers.show(page)
