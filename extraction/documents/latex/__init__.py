"""LaTeX source, through pylatexenc. Nothing is compiled or run.

pylatexenc is imported on first use, to keep start-up short.
"""

from functools import lru_cache

from extraction.documents.back_matter import strip_back_matter
from extraction.documents.blocks import Block
from extraction.documents.decoding import tidy
from extraction.documents.latex.source import (
    check_input,
    missing_inputs,
    without_comments,
    without_false_branches,
)
from extraction.documents.limits import check_length


def parse_latex(source: str) -> list[Block]:
    """Parses a whole LaTeX document, with the files that it inputs already filled in."""
    from extraction.documents.latex.typesetting import typeset

    check_length(len(source))
    source = without_false_branches(without_comments(tidy(source)))
    for name in missing_inputs(source):
        check_input(name)
    return strip_back_matter(typeset(source, is_numbered=True))


def latex_blocks(fragment: str) -> list[Block]:
    """Parses a LaTeX fragment of a converted paper, whose headings and captions have numbers."""
    from extraction.documents.latex.typesetting import typeset

    return typeset(fragment.replace("\\%", "%").replace("%", "\\%"), is_numbered=False)


@lru_cache(maxsize=4096)
def math_text(formula: str) -> str:
    r"""The formula in plain characters: ``\kappa = 0.5`` reads as κ=0.5."""
    return " ".join(block.text for block in latex_blocks(f"${formula}$"))
