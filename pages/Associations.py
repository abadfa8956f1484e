"""Which metrics appear with which criteria."""

from evalatlas.ui import associations
from evalatlas.ui.frame import frame

page = frame("Associations")
page.require_papers()
least = associations.introduction()
associations.heatmap(page, "human_criteria", least)
associations.heatmap(page, "judge_criteria", least)
