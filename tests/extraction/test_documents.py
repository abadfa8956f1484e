import io

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

from extraction.documents import limits, parse
from extraction.documents.decoding import decode, parse_xml
from extraction.documents.sentences import sentence_spans
from extraction.errors import DocumentError
from scripts.typeset import typeset
from tests.support import EXAMPLES, document, evidence_with, paper, quotes

OPENING = "A Study of Kettles\n\n1 Introduction\n"


def blank_pdf(pages):
    pdf, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(pages):
        pdf.new_page(100, 100)
    pdf.save(file)
    return file.getvalue()


def test_a_pdf_keeps_sections_pages_and_appendix_but_not_references_or_headers():
    parsed = parse("minutes.pdf", (EXAMPLES / "papers" / "minutes.pdf").read_bytes())
    assert (
        parsed.title == "Short Minutes: Summarizing Allotment Society Meetings (a fictional paper)"
    )
    assert evidence_with(parsed, "GPT-4o as a judge").section == "3.4 LLM-based Evaluation"
    assert evidence_with(parsed, "GPT-4o as a judge").page == 2
    assert evidence_with(parsed, "Read the transcript").section == "A Judge Prompt"
    assert "CIDEr and other drinks" not in parsed.text
    assert "A fictional example for Eval Atlas" not in parsed.text


def test_a_pdfs_line_end_hyphens_are_mended():
    file = io.BytesIO()
    canvas = Canvas(file)
    lines = [
        "We run a human evalua-",
        "tion and use a reference-",
        "based metric with GPT-",
        "4 on it.",
    ]
    for row, line in enumerate(lines):
        canvas.drawString(50, 700 - 14 * row, line)
    canvas.save()
    text = " ".join(parse("a.pdf", file.getvalue()).text.split())
    assert "reference-based metric with GPT-4" in text


@pytest.mark.parametrize(
    ("broken", "mended"),
    [
        ("evalua-\ntion", "evaluation"),
        ("reference-\nbased", "reference-based"),
        ("GPT-\n4", "GPT-4"),
        ("ME-\nTEOR", "METEOR"),
        ("self-\ntraining", "self-training"),
        ("pre-\nand post-editing", "pre- and post-editing"),
    ],
)
def test_hyphenation(broken, mended):
    assert f"is {mended} here" in document(f"{OPENING}There is {broken} here too.", "a.txt").text


def test_a_papers_own_spelling_settles_a_hyphen():
    text = f"{OPENING}We pre-train it. We pre-\ntrain again. A dataset helps. This data-\nset too."
    assert {"We pre-train again.", "This dataset too."} <= set(quotes(document(text, "a.txt")))


@pytest.mark.parametrize("heading", ["## ", ""])
def test_the_checklist_and_bibliography_go_and_the_appendix_stays(heading):
    text = (
        f"{heading}1 Introduction\n\nWe boil water in several kettles.\n\n{heading}References\n\n"
        "The Society. 2020. Human evaluation of tea. In Proceedings of Tea, pages 1-2.\n\n"
        f"{heading}A Details\n\nThree people tasted the tea.\n\n"
        f"{heading}ACL 2023 Responsible NLP Checklist\n\nDid you pay the annotators?\n"
    )
    parsed = document(text, "a.md" if heading else "a.txt")
    assert evidence_with(parsed, "tasted").section == "A Details"
    assert "Proceedings" not in parsed.text
    assert "annotators" not in parsed.text


def test_markdown_tables_become_rows_with_columns_lined_up():
    html = (
        '<table><tr><td rowspan="2">System</td><td colspan="2">Fluency</td></tr>'
        "<tr><td>r</td><td>τ</td></tr><tr><td>Ours</td><td>0.5</td><td>0.4</td></tr></table>"
    )
    parsed = document(paper(more=f"{html}\n\n| a | b |\n|---|---|\n| 1 | 2 |"))
    rows = [
        parsed.quote(n) for n, sentence in enumerate(parsed.sentences) if sentence.kind == "table"
    ]
    assert rows == ["System | Fluency |", "| r | τ", "Ours | 0.5 | 0.4", "a | b", "1 | 2"]


def test_markdown_markup_is_removed():
    marked = (
        r"We use **BLEU**<sup>2</sup>, $\mathrm { C O M E T }$ and [chrF](https://example.org)."
    )
    assert "We use BLEU, COMET and chrF." in quotes(document(paper(experiments=marked)))


def test_a_number_that_a_converter_spaced_out_is_mended():
    text = r"The agreement is $\kappa = 0 . 6 2$ in all."
    assert any("0.62 in all." in quote for quote in quotes(document(paper(experiments=text))))


def test_tei_keeps_its_title_and_sections_and_drops_references():
    parsed = parse("g.tei.xml", (EXAMPLES / "papers" / "glossary.tei.xml").read_bytes())
    assert parsed.title.startswith("Glossaries for Translating")
    assert evidence_with(parsed, "direct assessment").section == "4 Human Evaluation"
    assert "Purls" not in parsed.text


@pytest.mark.parametrize("name", ["tides.md", "orchard.txt", "glossary.tei.xml"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encoding_and_line_ends_do_not_change_the_text(name, encoding):
    text = (EXAMPLES / "papers" / name).read_text().replace("made up", "“naïve” – made up")
    assert (
        parse(name, text.replace("\n", "\r\n").encode(encoding)).hash == document(text, name).hash
    )


def test_nul_bytes_are_tolerated():
    assert document(paper(experiments="We report\0 BLEU.")).text.endswith("We report BLEU.")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.pdf", b"", "empty"),
        ("a.md", b" \n\n", "empty"),
        ("a.pdf", b"%PDF-1.4 and nothing else", "corrupt"),
        ("a.pdf", b"<html>Not found</html>", "not a PDF"),
        ("a.pdf", blank_pdf(2), "scanned"),
        ("a.pdf", blank_pdf(limits.MAX_PAGES + 1), "over the limit of 500"),
        (
            "a.pdf",
            typeset("A title\nSome words that are locked away.", encrypt="secret"),
            "encrypted",
        ),
        ("a.txt", bytes(range(256)) * 40, "binary"),
        ("a.txt", b"word " * (limits.MAX_CHARACTERS // 4), "over the limit"),
        ("a.xml", b"<TEI><text>", "corrupt"),
        ("a.xml", b"<html><p>hello</p></html>", "not GROBID TEI"),
        ("a.xml", b'<!DOCTYPE TEI [<!ENTITY a "b">]><TEI>&a;</TEI>', "entities"),
        ("a.xml", b"<TEI>" + b"<div>" * 500, "nested"),
        ("a.odt", b"PK some archive", "unsupported"),
        ("a.docx", b"PK some archive", "not a Word document"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_reason(name, content, reason):
    with pytest.raises(DocumentError, match=reason):
        parse(name, content)


def test_sentences_survive_abbreviations_and_decimals():
    text = "Li et al. Show 3.5 points, e.g. BLEU. See Appendix A. It works.2 Then • one • two"
    assert [text[a:b] for a, b in sentence_spans(text)] == [
        "Li et al. Show 3.5 points, e.g. BLEU.",
        "See Appendix A.",
        "It works.2",
        "Then",
        "• one",
        "• two",
    ]


PIECES = st.sampled_from(
    [
        "\n",
        "\n\n",
        " ",
        "-\n",
        "# ",
        "1 ",
        "References",
        "Table 1: ",
        "We use BLEU. ",
        "|",
        "$",
        "\x0c",
        "<table><tr><td>",
        "0.5 ",
        "A ",
        "İ",
        "• ",
    ]
)


@given(st.lists(PIECES | st.text(max_size=8), max_size=50), st.sampled_from(["a.md", "a.txt"]))
def test_any_text_gives_sentences_that_cover_it_in_order(pieces, name):
    try:
        parsed = parse(name, ("Here are at least five words.\n" + "".join(pieces)).encode())
    except DocumentError as error:
        assert "binary" in str(error) or "too little" in str(error)
        return
    assert "".join("".join(quotes(parsed)).split()) == "".join(parsed.text.split())
    assert all(quote.strip() for quote in quotes(parsed))


@pytest.mark.parametrize(
    ("name", "heading"), [("a.md", "## A Evaluation Metrics"), ("a.txt", "Appendix A")]
)
def test_an_appendix_full_of_citations_is_not_the_bibliography(name, heading):
    cited = "We use BLEU (Society, 2002), and ROUGE (Club, 2004).\n\n" * 4
    references = "References\n\nThe Society. 2002. Tea. In Proceedings of Tea."
    text = (
        f"{('## ' if name == 'a.md' else '')}Introduction\n\nWe boil it"
        f" all.\n\n{references}\n\n{heading}\n\n{cited}"
    )
    parsed = document(text, name)
    assert parsed.text.count("We use BLEU") == 4
    assert "Proceedings" not in parsed.text


def test_a_reference_in_an_example_is_not_the_bibliography():
    assert "The tea is hot." in document(paper(more="### Reference\n\nThe tea is hot.")).text


def test_unnumbered_headings_in_plain_text():
    text = (
        "Findings of the Tea Challenge\n\nRelated Work\n\nMuch was done.\n\nExperiments and"
        " Results\n\nWe boil it."
    )
    parsed = document(text, "a.txt")
    assert parsed.title == "Findings of the Tea Challenge"
    assert evidence_with(parsed, "We boil").section == "Experiments and Results"


def test_the_checklist_goes_from_tei_too():
    body = (
        "<p>We boil water in five kettles.</p><head>A For every submission:</head><p>Did you"
        " pay?</p>"
    )
    assert "pay" not in document(f"<TEI><text>{body}</text></TEI>", "a.xml").text


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "例如：我们使用人工评价翻译质量。"),
        ("big5", "我們使用人工評價機器翻譯的品質。"),
        ("shift_jis", "機械翻訳の人手評価について調べる。"),
        ("cp1252", "Müller’s café"),
    ],
)
def test_a_few_foreign_words_in_a_long_english_text_keep_their_letters(encoding, words):
    text = paper(more=f"One output reads {words} in full.")
    assert decode(text.encode(encoding)) == text


def test_one_stray_byte_does_not_garble_the_rest_of_a_utf8_file():
    assert decode("Cohen’s κ – “good”".encode() + b" \xff") == "Cohen’s κ – “good” \ufffd"


@pytest.mark.parametrize(
    ("declared", "real", "words"),
    [
        ("ISO-8859-2", "iso8859-2", "Łódź"),
        ("KOI8-R", "koi8-r", "Оценка"),
        ("GBK", "gbk", "张伟"),
        ("ISO-8859-2", "utf-8", "Łódź"),
        *((name, "cp1252", "Café “x”") for name in ("UTF-8", "latin1", "ascii", "ANSI", "UCS-2")),
        ("UTF-8", "utf-16", "Łódź"),
    ],
)
def test_xml_is_read_as_it_declares_unless_it_was_saved_as_unicode(declared, real, words):
    content = f'<?xml version="1.0" encoding="{declared}"?><a>{words}</a>'.encode(real)
    assert parse_xml(content).text == words


@pytest.mark.parametrize(
    "text",
    [
        "id,t\n1,5°C\n2,7°F\n",
        "paper_id,title\np1,“The 5 µm\n",
        *(f"José’s café {'We report BLEU. ' * 50}{stray}" for stray in "\0\x02\x1a"),
    ],
    ids=range(5),
)
def test_windows_text_with_few_accents_or_a_stray_byte_is_read(text):
    assert decode(text.encode("cp1252")) == text
