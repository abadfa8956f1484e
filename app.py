"""The Overview page."""

from evalatlas.ui import overview
from evalatlas.ui.frame import frame

page = frame("Overview")
if not page.papers:
    overview.study_offer(page)
page.require_papers()
overview.totals(page)
overview.adoption_by_year(page)
overview.study_offer(page)
overview.venue_counts(page)
overview.provenance(page)
