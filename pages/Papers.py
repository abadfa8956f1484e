"""A searchable table of papers."""

from evalatlas.ui import papers
from evalatlas.ui.frame import frame

page = frame("Papers", has_search=True)
page.require_papers()
papers.table(page)
papers.more_tables(page)
