"""The reference cases, each an invented paper with one trap, and the PDFs of other publishers."""

import csv
import re

import pytest

from extraction.documents import parse
from extraction.documents.document import RUN_IN
from training import reference

FIELDS = ["is_nlg", "metrics", "uses_llm_judge", "uses_human_eval", "human_criteria"]


@pytest.fixture
def case(shared):
    return lambda name: next((shared / "cases").glob(f"{name}-a.*"))


@pytest.fixture
def record_of(case, cli, atlas):
    def read(name):
        assert cli("extract", case(name)).code == 0
        return atlas.papers().iloc[0]

    return read


def parsed(path):
    return parse(path.name, path.read_bytes())


@pytest.mark.parametrize(
    "name",
    [
        "control",
        "references-label",
        "columns-by-row",
        "ligature-broken",
        "appendix-wrap",
        "roman-headings",
        "unnumbered-headings",
        "cover-page",
    ],
)
def test_a_trap_does_not_change_the_record(record_of, name):
    assert record_of(name)[FIELDS].tolist() == [
        True,
        ["BERTScore", "ROUGE"],
        False,
        True,
        ["Faithfulness", "Fluency"],
    ]


@pytest.mark.parametrize("name", ["appendix-lost", "md-bold-appendix", "checklist-before-appendix"])
def test_the_human_evaluation_is_found(record_of, name):
    assert record_of(name).uses_human_eval


@pytest.mark.parametrize("name", ["references-no-heading", "md-nougat"])
def test_cited_titles_add_nothing(record_of, name):
    assert record_of(name)[FIELDS].tolist() == [True, ["BERTScore", "ROUGE"], False, False, []]


def test_a_word_that_is_also_a_metric_is_none(record_of):
    assert record_of("rouge-word").metrics == []


@pytest.mark.parametrize("name", ["garbled-font", "scan-with-footer"])
def test_unreadable_papers_fail(case, cli, atlas, name):
    assert cli("extract", case(name)).code == 1
    assert "unreadable" in atlas.status()["failures"][0]["reason"]


@pytest.mark.parametrize("name", ["roman-headings", "unnumbered-headings", "appendix-wrap"])
def test_there_are_as_many_sections_as_in_the_control(case, name):
    assert len(parsed(case(name)).sections) == len(parsed(case("control")).sections)


def letters(title):
    return re.sub(r"\W", "", title).lower()


@pytest.mark.parametrize("name", ["title-banner", "title-running", "cover-page"])
def test_the_title_is_the_controls(case, name):
    assert letters(parsed(case(name)).title) == letters(parsed(case("control")).title)


@pytest.mark.parametrize("name", ["title-caps", "title-tail"])
def test_a_title_keeps_its_last_line(case, name):
    assert parsed(case(name)).title.lower().endswith(" skippers")


def test_the_titles_of_other_publishers_layouts_are_right(shared):
    with (shared / "corpus" / "layouts.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    folder = reference.corpus_folder("pdf-layouts")
    found = [letters(parsed(folder / row["file"]).title) for row in rows]
    assert found == [letters(row["title"]) for row in rows]


def test_no_real_pdf_has_an_appendix_heading_in_its_main_text(shared):
    """After an appendix begins, no numbered section of the main text follows."""
    for path in reference.corpus_folder("pdf").iterdir():
        titles = [s.title for s in parsed(path).sections if s.level != RUN_IN]
        first = next((n for n, t in enumerate(titles) if t.startswith("Appendix")), len(titles))
        assert not [t for t in titles[first:] if re.match(r"\d+ Conclu", t)], path.name
        assert not [t for t in titles if re.fullmatch(r"Appendix [A-Z]\.", t)], path.name
