"""A searchable table of papers."""

from evalatlas.ui import papers
from evalatlas.ui.frame import frame

page = frame("Papers")
page.require_papers()
page = papers.search_box(page)
papers.table(page)
papers.more_tables(page)
