"""Tables in papers: their cells, headers, captions and notes, from parser to store and page."""

import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet

from backend.records.view import View
from backend.store.rows import document_entry, load_documents
from backend.store.writer import Writer
from evalatlas.document_html import table_html
from extraction.documents import limits, parse
from extraction.errors import DocumentError
from tests.drafts import FILLER
from tests.support import document, evidence_with, named_cells, paper, quotes

SPANNING = (
    '<table><tr><td rowspan="2">Judge</td><td colspan="2">Fluency</td></tr>'
    "<tr><td>r</td><td>τ</td></tr><tr><td>GPT-4</td><td>0.5</td><td>0.4</td></tr></table>"
)


def only_table(markdown):
    parsed = document(paper(more=markdown))
    (table,) = parsed.tables
    return parsed, table


def pipe_table(*rows):
    head, *body = ("| " + " | ".join(row.split(",")) + " |" for row in rows)
    return "\n".join([head, "|---" * (head.count("|") - 1) + "|", *body])


@pytest.mark.parametrize("order", ["Table 1: Judges.\n\n{}", "{}\n\nTable 1: Judges."])
def test_a_caption_may_stand_above_or_below(order):
    parsed, table = only_table(order.format(SPANNING))
    assert parsed.text[slice(*table.caption)] == "Table 1: Judges."
    assert named_cells(table) == {
        "0.5": (["GPT-4"], ["Fluency", "r"]),
        "0.4": (["GPT-4"], ["Fluency", "τ"]),
    }


def test_a_note_beneath_a_table_is_its_own():
    parsed, table = only_table(f"{SPANNING}\n\nNote: all are significant.")
    assert [parsed.text[start:end] for start, end in table.notes] == ["Note: all are significant."]


def test_headers_that_start_anew_within_a_table_hold_from_there():
    _, table = only_table(pipe_table("Judge,r,τ", "A,0.1,0.2", "Judge,Acc,F1", "B,0.3,0.4"))
    assert named_cells(table)["0.2"] == (["A"], ["τ"])
    assert named_cells(table)["0.4"] == (["B"], ["F1"])


def test_a_row_that_titles_a_group_is_no_header():
    _, table = only_table(pipe_table("Judge,r,τ", "Open models,,", "A,0.1,0.2"))
    cell = next(table.values())
    assert table.header_rows == 1
    assert table.group_of(cell).text == "Open models"


def test_a_table_past_the_limit_is_refused():
    row = "<tr>" + '<td colspan="50">1</td>' * 10 + "</tr>"
    with pytest.raises(DocumentError, match="a table is over the limit"):
        document(paper(more=f"<table>{row * (limits.MAX_TABLE_CELLS // 400)}</table>"))


TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><text><body><div><head n="3">Results</head>
<p><s coords="4,70,700,200,10">We boil the water in five kettles.</s><s
 coords="5,70,80,200,10">People then taste the tea.</s></p></div>
<figure type="table" coords="6,70,80,200,90"><head>Table 2:</head><label>2</label>
<figDesc><div><p><s>Agreement with people.</s><s>Higher is better.</s></p></div></figDesc>
<table><row><cell/><cell cols="2">Fluency</cell></row>
<row><cell>Judge</cell><cell>r</cell><cell>τ</cell></row>
<row><cell>GPT-4</cell><cell>0.5</cell><cell>0.4</cell></row></table>
<note>All are significant.</note></figure></body></text></TEI>"""


def test_in_tei_a_sentence_has_its_own_page():
    parsed = document(TEI, "a.xml")
    assert evidence_with(parsed, "We boil").page == 4
    assert evidence_with(parsed, "People then").page == 5
    assert evidence_with(parsed, "0.4").page == 6


def test_a_tei_table_has_its_caption_headers_and_notes():
    parsed = document(TEI, "a.xml")
    (table,) = parsed.tables
    caption = parsed.text[slice(*table.caption)]
    assert caption == "Table 2: Agreement with people. Higher is better."
    assert named_cells(table)["0.4"] == (["GPT-4"], ["Fluency", "τ"])
    assert [parsed.text[start:end] for start, end in table.notes] == ["All are significant."]


RULES = {
    "none": [],
    "three": [
        ("LINEABOVE", (0, 0), (-1, 0), 1, "black"),
        ("LINEBELOW", (0, 1), (-1, 1), 0.5, "black"),
        ("LINEBELOW", (0, -1), (-1, -1), 1, "black"),
    ],
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
}
WORDS = ["Kettle", "Teapot large", "Urn", "Old copper pan", "Flask", "Mug", "Samovar", "Tin jug"]


def pdf_with(table, caption_is_above):
    style = getSampleStyleSheet()["Normal"]
    float_ = [platypus.Paragraph("Table 1: Scores.", style), platypus.Spacer(0, 6), table]
    text, gap = platypus.Paragraph(FILLER * 4, style), platypus.Spacer(0, 18)
    file = io.BytesIO()
    story = [text, gap, *(float_ if caption_is_above else float_[::-1]), gap, text]
    platypus.SimpleDocTemplate(file).build(story)
    return parse("a.pdf", file.getvalue())


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("seed", range(8))
def test_a_random_table_in_a_pdf_gives_each_number_its_names(rules, seed):
    chance = random.Random(seed)
    groups = chance.sample(["News", "Recipes", "Dialogue"], chance.randint(1, 3))
    columns = [(group, name) for group in groups for name in ("BLEU", "chrF")]
    labels = chance.sample(WORDS, chance.randint(2, 8))
    numbers = iter(f"{n / 10:.1f}" for n in chance.sample(range(1, 999), 48))
    wanted = {next(numbers): ([label], list(names)) for label in labels for names in columns}
    values = iter(wanted)
    rows = [
        ["", *(text for group in groups for text in (group, ""))],
        ["System", *(name for _, name in columns)],
        *([label, *(next(values) for _ in columns)] for label in labels),
    ]
    style = [
        *RULES[rules],
        *(("SPAN", (n, 0), (n + 1, 0)) for n in range(1, len(columns), 2)),
        ("ALIGN", (1, 0), (-1, 1), "CENTER"),
        ("ALIGN", (1, 2), (-1, -1), chance.choice(["CENTER", "RIGHT"])),
    ]
    parsed = pdf_with(platypus.Table(rows, style=style), chance.random() < 0.5)
    assert [named_cells(table) for table in parsed.tables] == [wanted]
    assert quotes(parsed).count(FILLER.split(". ")[0] + ".") == 8


CELLS = st.builds(
    '<td rowspan="{}" colspan="{}">{}</td>'.format,
    st.integers(1, 3),
    st.integers(1, 3),
    st.sampled_from(["", "0.5", "12", "GPT-4", "a | b", "**bold**", "&lt;b&gt;x", "-"]),
)
HTML_TABLES = st.lists(st.lists(CELLS, max_size=5).map("".join), max_size=6).map(
    lambda rows: "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"
)


@given(HTML_TABLES)
def test_each_cell_is_a_span_of_the_text_and_can_be_shown(html):
    parsed = document(paper(more=html))
    for table in parsed.tables:
        for cell in table.cells:
            assert parsed.cell_evidence(cell).quote == cell.text
            assert table.cell_at(cell.start, cell.end) == cell
        shown = table_html(parsed, table, [(table.cells[-1].start, table.cells[-1].end)])
        assert "<b>x" not in shown


@given(st.lists(HTML_TABLES, max_size=2))
def test_a_document_comes_back_from_the_store_as_it_went_in(tmp_path_factory, tables):
    more = "\n\nTable 1: Some.\n\n".join([*tables, "- **Bold** and *italic* in a list."])
    parsed, store = document(paper(more=more)), tmp_path_factory.mktemp("store")
    with Writer(store) as writer:
        writer.add(document_entry(parsed))
        writer.commit()
    assert load_documents(View(store).snapshot, [parsed.hash]) == {parsed.hash: parsed}


def test_a_long_table_is_shown_as_its_header_and_the_rows_around_the_cell():
    parsed, table = only_table(pipe_table("Judge,r", *(f"J{n},0.{n}" for n in range(10, 50))))
    cell = next(cell for cell in table.cells if cell.text == "0.30")
    shown = table_html(parsed, table, [(cell.start, cell.end)])
    assert "<mark>0.30</mark>" in shown
    assert ">Judge</th>" in shown
    assert "19 more rows" in shown
    assert "J12" not in shown
