"""Papers and commands for tests."""

import io
import os
import random
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest

from evalatlas import cli
from extraction.documents import parse

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "data" / "examples"
COMMAND = [sys.executable, "-m", "evalatlas"]


class Result(NamedTuple):
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()


def run_cli(*arguments):
    out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["evalatlas", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        cli.run()
    out.flush()
    return Result(stop.value.code or 0, out.buffer.getvalue(), err.getvalue())


def missing_tool(reason):
    """Skip, except where the tools were promised."""
    (pytest.fail if os.environ.get("EVALATLAS_NO_SKIP") else pytest.skip)(reason)


def paper(name="Kettles", experiments="We report BLEU and ROUGE on the test set.", more=""):
    """A short Markdown paper on summarization. Each name gives another text."""
    chance = random.Random(name)
    filler = " ".join(
        " ".join("".join(chance.choices("bdfglmnprstaeiou", k=7)) for _ in range(9)).capitalize()
        + "."
        for _ in range(25)
    )
    return (
        f"# Summaries of {name}\n\n## Abstract\n\nWe study abstractive summarization of news. Our"
        " model generates summaries that are shorter than those of earlier summarization"
        " systems.\n\n"
        f"## 1 Introduction\n\n{filler}\n\n{more}\n\n## 3 Experiments\n\n{experiments}\n"
    )


def document(text, name="paper.md"):
    return parse(name, text.encode())


def quotes(parsed):
    return [parsed.quote(number) for number in range(len(parsed.sentences))]


def evidence_with(parsed, words):
    return parsed.evidence(next(n for n, quote in enumerate(quotes(parsed)) if words in quote))


def named_cells(table):
    """Each value's row labels and column headers, by its text."""
    return {
        cell.text: (
            [label.text for label in table.row_labels(cell)],
            [header.text for header in table.column_headers(cell)],
        )
        for cell in table.values()
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def record(atlas, paper_id, **filters):
    return atlas.papers(**filters).set_index("paper_id").loc[paper_id]


def records(store):
    """Everything that a store says of its papers."""
    tables = ("papers", "evidence", "terms", "judge-agreement")
    return [run_cli("export", table, "--store", store).out for table in tables]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result
