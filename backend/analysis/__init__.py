"""Statistics over a selection of papers: every number that a chart shows."""
