"""A sheet as something to read: Markdown, or LaTeX for an appendix."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from backend.datasheet.files import to_json
from backend.datasheet.sheet import CREDIT, OFFICIAL_FORM, SECTIONS, Answer, Question, Sheet
from backend.exchange.markup import latex_text, markdown_text

_TITLE = "Human Evaluation Datasheet"
_INTRODUCTION = (
    f"{CREDIT} The numbers are those of their form, at {OFFICIAL_FORM}; the headings are not."
)
_BLANK = "Not answered."
# LaTeX makes \@nodocument harmless at \begin{document}, which tells the file where it is.
_OPENING = r"""% Compile this file alone, or \input it after \appendix. It needs no package.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\hedsend{}
\else
  \documentclass{article}
  \def\hedsend{\end{document}}
  \begin{document}
  \appendix
\fi"""


def _parts(sheet: Sheet) -> Iterator[tuple[str, list[tuple[Question, list[str]]]]]:
    """Each section's title, and each of its questions with the lines of its answer."""
    for (section, slot), places in groupby(sheet.places(), lambda p: (p[0].section, p[1])):
        title = f"Criterion: {' '.join(slot.split())}" if slot else SECTIONS[section]
        answers = [(q, _lines(q, sheet.answer(q, slot))) for q, _ in places]
        yield f"{section}. {title}", answers


def _lines(question: Question, answer: Answer) -> list[str]:
    """An answer as lines to print.

    The other options are not printed, so "None of the above" has to name them.
    """
    others = (question.choice(n) for n in question.positions[:-1] if n not in question.needs_text)
    lines = question.lines(answer)
    if "None of the above" in lines[: len(answer.ticked)]:
        lines[lines.index("None of the above")] = f"None of these: {'; '.join(others)}"
    return [line for line in "\n".join(lines).splitlines() if line.strip()]


def to_markdown(sheet: Sheet) -> str:
    blocks = [f"# {_TITLE}", markdown_text(_INTRODUCTION)]
    for title, answers in _parts(sheet):
        blocks.append(f"## {markdown_text(title)}")
        for question, lines in answers:
            blocks.append(f"**{question.number} {question.prompt}**")
            blocks.append("  \n".join(map(markdown_text, lines)) or f"*{_BLANK}*")
    return "\n\n".join(blocks) + "\n"


def to_latex(sheet: Sheet) -> str:
    blocks = [
        _OPENING,
        rf"\section{{{_TITLE}}}",
        r"\begingroup\small\raggedright\parindent=0pt\parskip=2pt",
        latex_text(_INTRODUCTION),
    ]
    for title, answers in _parts(sheet):
        blocks.append(rf"\subsection*{{\raggedright {latex_text(title[:300])}}}")
        for question, lines in answers:
            prompt = latex_text(f"{question.number} {question.prompt}")
            blocks.append(rf"\smallskip\textbf{{{prompt}}}\par\nobreak")
            blocks += map(latex_text, lines) if lines else [rf"\emph{{{_BLANK}}}"]
    return "\n\n".join([*blocks, r"\endgroup", r"\hedsend"]) + "\n"


class Document(NamedTuple):
    """An export format for a sheet, with the function that writes it."""

    label: str
    suffix: str
    mime: str
    write: Callable[[Sheet], str]


DOCUMENTS = {
    "json": Document("JSON", "json", "application/json", to_json),
    "latex": Document("LaTeX", "tex", "application/x-tex", to_latex),
    "markdown": Document("Markdown", "md", "text/markdown", to_markdown),
}
