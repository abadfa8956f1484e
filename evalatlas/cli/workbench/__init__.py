"""The commands of the workbench."""

from evalatlas.cli.workbench.metrics import apply, train
from evalatlas.cli.workbench.models import judge, rescale, revise, show_rubric
from evalatlas.cli.workbench.people import sample, validate

__all__ = ["apply", "judge", "rescale", "revise", "sample", "show_rubric", "train", "validate"]
