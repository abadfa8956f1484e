"""The Workbench page, with a view for each tool."""

from evalatlas.ui.workbench import judge, rescale, revise, sample, train, validate

VIEWS = {
    "Validate": validate.show,
    "Sample": sample.show,
    "Rescale": rescale.show,
    "Judge": judge.show,
    "Train": train.show,
    "Revise": revise.show,
}
