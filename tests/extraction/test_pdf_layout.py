"""PDFs read by their type and geometry."""

import io
import textwrap

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from extraction.documents import parse
from extraction.documents.document import Imprint
from extraction.errors import UnreadableTextError
from tests.drafts import FILLER
from tests.support import evidence_with, quotes, write

TITLE = "Shorter Notices for Small Boats"
ENTRIES = [
    "A. Author and B. Writer. 2015. CIDEr for boats. In Proceedings of Boats, pages 1-9.",
    "C. Author, D. Writer, and E. Clerk. 2004. SPICE at sea. Journal of Boats, 12:10-19.",
    "F. Author. 2020. METEOR showers over the bay. In Proceedings of Bays, pages 3-8.",
]


class Pdf:
    """Sets lines from the top of a page downwards."""

    def __init__(self, title=TITLE):
        self._file = io.BytesIO()
        self.canvas, self.y = Canvas(self._file), 760
        if title:
            self.line(title, "Times-Bold", 16).line("The Harbour Office", size=11)

    def line(self, text, font="Times-Roman", size=10, x=72):
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, self.y, text)
        self.y -= 1.2 * size
        return self

    def heading(self, text, font="Times-Bold", size=12):
        self.y -= 12
        self.line(text, font, size)
        self.y -= 4
        return self

    def text(self, text=FILLER * 3, width=100, x=72):
        for line in textwrap.wrap(text, width):
            self.line(line, x=x)
        return self

    def opening(self):
        return self.heading("1 Introduction").text().heading("2 Experiments").text()

    def entries(self):
        self.y -= 10
        for entry in ENTRIES:
            self.line(entry, size=9)
        return self

    def at(self, y):
        self.y = y
        return self

    def new_page(self):
        self.canvas.showPage()
        return self.at(760)

    def content(self):
        self.canvas.save()
        return self._file.getvalue()

    def parsed(self):
        return parse("a.pdf", self.content())


def outline(pdf):
    return [section.title for section in pdf.parsed().sections[1:]]


def test_a_title_is_whole_and_has_no_banner_or_authors():
    pdf = Pdf(None).line("Preprint, under review at a journal", size=9).at(720)
    pdf.line("Shorter Notices for Small Boats in", "Times-Bold", 16)
    pdf.line("Large Harbours", "Times-Bold", 16).heading("The Harbour Office", size=11)
    assert pdf.opening().parsed().title == f"{TITLE} in Large Harbours"


def test_the_files_own_title_settles_between_a_title_and_a_larger_masthead():
    pdf = Pdf(None).line("Harbour Studies Quarterly", "Helvetica-Bold", 22).at(700)
    pdf.canvas.setTitle(TITLE)
    assert pdf.line(TITLE, "Times-Bold", 16).opening().parsed().title == TITLE


def test_a_title_in_the_metadata_that_is_not_on_the_page_is_ignored():
    pdf = Pdf()
    pdf.canvas.setTitle("Microsoft Word - final draft 3.doc")
    assert pdf.opening().parsed().title == TITLE


@pytest.mark.parametrize(
    ("headings", "font", "size"),
    [
        (["I. INTRODUCTION", "II. THE NOTICES", "III. RESULTS"], "Times-Roman", 10),
        (["Introduction", "What sailors read", "Results"], "Helvetica-Bold", 13),
        (["1 Introduction", "2 Why not BLEU?", "2.1 A first try", "3 Results"], "Times-Bold", 12),
    ],
)
def test_headings_are_found_however_they_are_numbered(headings, font, size):
    pdf = Pdf()
    for heading in headings:
        pdf.heading(heading, font, size).text()
    assert outline(pdf) == headings


def test_a_sentence_that_wraps_onto_an_appendixs_name_starts_no_section():
    pdf = Pdf().opening().line(f"{FILLER[:70]} and the rest is listed in").line("Appendix B.")
    parsed = pdf.text("People rate the fluency of each summary.").parsed()
    assert evidence_with(parsed, "People rate").section == "2 Experiments"


def test_a_footnote_is_kept_and_leaves_the_sentence_whole():
    pdf = Pdf().opening().at(130).text(FILLER)
    first = "For each of the notices that the harbour master wrote in the spring we report BLEU"
    text = pdf.canvas.beginText(72, pdf.y)
    for words, size, rise in [(first, 10, 0), ("1", 6, 4), (" and also ask three", 10, 0)]:
        text.setFont("Times-Roman", size)
        text.setRise(rise)
        text.textOut(words)
    pdf.canvas.drawText(text)
    pdf.at(73).line("1", size=5).at(70).line("The code is on the quay.", size=8, x=75).new_page()
    parsed = pdf.text(f"sailors to rate the summaries. {FILLER}").parsed()
    assert f"{first} and also ask three sailors to rate the summaries." in quotes(parsed)
    assert "The code is on the quay." in quotes(parsed)


def test_columns_that_are_written_row_by_row_are_read_one_after_the_other():
    pdf = Pdf().at(700)
    left, right = (textwrap.wrap(text * 5, 50) for text in (FILLER, FILLER.replace("ail", "ell")))
    for one, other in zip(left, right, strict=True):
        y = pdf.y
        pdf.line(one).at(y).line(other, x=320)
    assert " ".join(pdf.parsed().text.split()).count(FILLER.strip()) == 5


@pytest.mark.parametrize(
    ("before", "after"), [("gpt-4o-2024-", "05-13"), ("gpt-", "4o-2024-05-13")]
)
def test_a_models_name_is_mended(before, after):
    pdf = Pdf().opening().line(f"{FILLER[:80]} we ask {before}").line(f"{after} to rate them.")
    assert "we ask gpt-4o-2024-05-13 to rate them." in pdf.parsed().text


@pytest.mark.parametrize("heading", ["References", None])
def test_the_bibliography_goes_and_an_appendix_of_any_name_stays(heading):
    pdf = Pdf().opening()
    if heading:
        pdf.heading(heading)
    parsed = pdf.entries().heading("What the sailors said").text(f"They tasted. {FILLER}").parsed()
    assert evidence_with(parsed, "They tasted").section == "What the sailors said"
    assert not any(name in parsed.text for name in ("CIDEr", "SPICE", "METEOR"))


def test_a_paragraph_straight_after_the_last_entry_stays():
    pdf = Pdf().opening().heading("References").entries()
    pdf.text("Ethics. Three annotators were paid for each of the summaries that they rated.")
    assert "Three annotators were paid" in pdf.parsed().text


def test_a_papers_own_checklist_stays():
    pdf = Pdf().opening().heading("3 Annotation Checklist").line("Is it fluent? (Yes/No)").text()
    assert "Is it fluent?" in pdf.parsed().text


def test_a_page_that_is_displayed_sideways_is_read_in_order():
    pdf, file = pypdfium2.PdfDocument(Pdf().opening().content()), io.BytesIO()
    pdf[0].set_rotation(90)
    pdf.save(file)
    assert parse("a.pdf", file.getvalue()).text == Pdf().opening().parsed().text


def test_a_label_in_a_figure_starts_no_bibliography():
    pdf = Pdf().opening().heading("References", "Helvetica", 8).heading("Figure 1: Parts.", size=9)
    assert "People rate fluency." in pdf.text(f"People rate fluency. {FILLER * 2}").parsed().text


def test_a_checklist_goes_and_the_appendix_after_it_stays():
    pdf = Pdf().opening().heading("References").entries().heading("NeurIPS Paper Checklist")
    pdf.line("Question: Did you pay the crowd workers?").line("Answer: [NA]")
    parsed = pdf.heading("A Details").text(f"They tasted. {FILLER}").parsed()
    assert "crowd workers" not in parsed.text
    assert evidence_with(parsed, "They tasted").section == "A Details"


@pytest.mark.parametrize(
    ("footer", "imprint"),
    [
        ("Published as a conference paper at ICLR 2021", ("ICLR", 2021)),
        ("CHI '24, May 11-16, 2024, Honolulu", ("CHI", 2024)),
        (
            "Proceedings of the 16th International Natural Language Generation Conference,"
            " pages 2001-2010, 2023",
            ("INLG", 2023),
        ),
        ("We thank the people of ACL 2019", (None, None)),
    ],
)
def test_venue_and_year_are_those_that_the_first_page_states(footer, imprint):
    assert Pdf().opening().at(40).line(footer, size=8).parsed().imprint == Imprint(*imprint)


def test_the_stated_venue_and_year_reach_the_record(cli, atlas, tmp_path):
    pdf = Pdf().opening().at(40).line("Published as a conference paper at ICLR 2021", size=8)
    cli("extract", write(tmp_path / "a.pdf", pdf.content()))
    assert atlas.papers()[["venue", "year"]].to_numpy().tolist() == [["ICLR", 2021]]


def garbled():
    shifted = "".join(chr(ord(c) + 3) if "a" <= c <= "w" else c for c in FILLER * 8)
    return Pdf(None).text(shifted).content()


def scanned():
    pdf = Pdf(None)
    for _ in range(3):
        pdf.canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 50, 595, 790)
        pdf.at(30).line("Downloaded from the library of the harbour, for the use of members only.")
        pdf.new_page()
    return pdf.content()


def only_a_footer():
    pdf = Pdf(None)
    for _ in range(6):
        pdf.at(30).line(
            "Proceedings of the Harbour Meeting, for the use of members only"
        ).new_page()
    return pdf.content()


@pytest.mark.parametrize(
    ("make", "reason"), [(garbled, "font map"), (scanned, "scanned"), (only_a_footer, "no text")]
)
def test_unreadable_text_fails_and_is_never_a_no(cli, atlas, tmp_path, make, reason):
    with pytest.raises(UnreadableTextError, match=reason):
        parse("a.pdf", make())
    assert cli("extract", write(tmp_path / "a.pdf", make())).code == 1
    assert reason in atlas.status()["failures"][0]["reason"]
    assert atlas.papers().is_nlg.isna().all()


def test_a_page_of_numbers_is_not_garbled():
    pdf = Pdf().opening().new_page()
    for row in range(40):
        pdf.line(f"Boat{row} " + " ".join(f"0.{row}{column}" for column in range(12)))
    assert "Boat39" in pdf.parsed().text
