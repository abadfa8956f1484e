"""The Validation page: drawing a sample, labelling it blind, and resolving disagreements."""

from evalatlas.ui.validation import drawing, labelling, resolving

VIEWS = {"Samples": drawing.show, "Label": labelling.show, "Resolve": resolving.show}
