"""evalatlas questions"""

from pathlib import Path
from typing import Annotated

import typer

from backend.records.catalogue import add_questions
from backend.records.view import View
from backend.sources.tables import read_text
from evalatlas.cli import options
from evalatlas.cli.console import printable, say
from extraction.questionnaire import parse_questions


def questions(
    file: Annotated[Path | None, typer.Argument(help="A TOML file of questions to add.")] = None,
    store: options.Store = None,
) -> None:
    """List the store's own questions, or add some without asking a model yet."""
    directory = options.named_store(store)
    if file:
        add_questions(directory, parse_questions(read_text(file), file))
    view = View(directory)
    custom, papers = view.questionnaire.custom.values(), view.everything
    for field, question in zip(view.questionnaire.own, custom, strict=True):
        answered = f"{len(papers.answered(field)):,} of {len(papers):,} answered"
        print(printable(f"{field} ({question.type}, {answered}): {question.question}"))
    if not custom:
        say("The store has no questions of your own. Add a TOML file of them.")
