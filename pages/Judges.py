"""Whether LLM judges are compared with people, and how well they agree."""

from evalatlas.ui import agreement
from evalatlas.ui.frame import frame

page = frame("Judge versus human")
page.require_papers()
agreement.validation_funnel(page)
agreement.judge_values(page, page.papers)
