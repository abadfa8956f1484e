"""Typesets the example PDF from its text. Run as ``python -m scripts.typeset``."""

import io
from html import escape
from pathlib import Path
from typing import Any

from reportlab.lib.pagesizes import A5
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

EXAMPLES = Path(__file__).resolve().parent.parent / "data" / "examples"
_LONGEST_HEADING = 40


def typeset(
    text: str, running_header: str = "A fictional example for Eval Atlas", **options: Any
) -> bytes:
    """The first line is the title, a short line a heading and any other a paragraph."""
    styles = getSampleStyleSheet()
    title, *lines = (line for line in text.splitlines() if line.strip())
    story = [Paragraph(escape(title), styles["Heading2"])]
    for line in lines:
        story.append(
            Paragraph(
                escape(line), styles["Heading4" if len(line) < _LONGEST_HEADING else "BodyText"]
            )
        )

    def furniture(canvas: Any, document: Any) -> None:
        canvas.setFont("Helvetica", 8)
        canvas.drawCentredString(A5[0] / 2, A5[1] - 35, running_header)
        canvas.drawCentredString(A5[0] / 2, 30, str(document.page))

    file = io.BytesIO()
    template = SimpleDocTemplate(
        file, pagesize=A5, leftMargin=50, rightMargin=50, invariant=True, **options
    )
    template.build(story, onFirstPage=furniture, onLaterPages=furniture)
    return file.getvalue()


if __name__ == "__main__":
    source = (EXAMPLES / "minutes.txt").read_text(encoding="utf-8")
    (EXAMPLES / "papers" / "minutes.pdf").write_bytes(typeset(source))
