import io

import numpy as np
import pytest
from PIL import Image

from backend.annotation.queue import reasons, review_queue
from backend.records.view import View
from backend.store.rows import reading_entry
from backend.store.writer import Writer
from extraction.documents import parse
from extraction.documents.pdf.page_image import marked_page
from extraction.schema import Answer, Reading
from tests.pages import VIEWS, run_page
from tests.support import EXAMPLES


def test_the_doubtful_come_first_and_checked_answers_leave(atlas, store, examples):
    plain = review_queue(View(store), "best")
    assert len(plain) == 36
    assert plain.confidence.is_monotonic_increasing
    with Writer(store) as writer:
        for name, answer in (
            ("Tide", Answer(question="uses_metrics", value="no")),
            ("Short", Answer(question="is_nlg", value="yes")),
        ):
            writer.add(
                reading_entry(
                    examples[name],
                    Reading(reader="m", kind="model", signature="s", answers=(answer,)),
                )
            )
    queue = review_queue(View(store), "best")
    why = {
        (item.paper_id, item.question): list(reasons(item)) for item in queue.head(4).itertuples()
    }
    assert why[examples["Tide"], "uses_metrics"] == ["readers disagree"]
    assert why[examples["Short"], "is_nlg"] == ["the yes has no evidence"]
    entry = atlas.correct(examples["Tide"], "uses_metrics", "no", op="confirm")
    assert not review_queue(View(store), "best").disputed.any()
    atlas.undo(entry)
    assert len(review_queue(View(store), "best")) == 36


def test_a_quote_is_marked_where_it_stands_on_the_page():
    path = EXAMPLES / "papers" / "minutes.pdf"
    document = parse(path.name, path.read_bytes())
    tops = []
    for number in (
        n for n, s in enumerate(document.sentences) if s.page == 1 and s.kind == "prose"
    ):
        image, _, mark = marked_page(path, 1, document.quote(number))
        pixels = np.asarray(Image.open(io.BytesIO(image))).astype(int)
        rows = np.flatnonzero((pixels[..., 0] - pixels[..., 2] > 50).any(axis=1))
        assert mark == pytest.approx(rows[0] / len(pixels), abs=0.01)
        assert 0 < len(rows) < len(pixels) / 10
        tops.append(rows[0])
    assert len(tops) > 3
    assert tops[:4] == sorted(tops[:4])
    assert marked_page(path, 1, "Nothing of the kind is printed anywhere here.").mark is None


def test_a_read_only_dashboard_changes_nothing_and_offers_no_way_to(
    cli, store, examples, monkeypatch
):
    def files():
        return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}

    cli("labels", "draw", "s", "--size=3")
    cli("terms", "rename", "metrics", "BLEU", "BLEUs")
    before = files()
    monkeypatch.setenv("EVALATLAS_READ_ONLY", "1")
    for page, parameters in VIEWS:
        app = run_page(store, page, **parameters, paper=examples["Tide"])
        assert {button.label for button in app.button} <= {"Skip"}
    assert files() == before
