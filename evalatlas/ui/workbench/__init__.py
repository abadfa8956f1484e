"""The Workbench page."""

from evalatlas.ui.workbench import judging, rescaling, sampling, validating

VIEWS = {
    "Validate": validating.show,
    "Sample": sampling.show,
    "Rescale": rescaling.show,
    "Judge": judging.show,
}
