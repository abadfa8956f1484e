"""LaTeX, Word and the .mmd of converters, and the same paper as PDF."""

import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.documents import limits, parse
from extraction.documents.document import RUN_IN
from extraction.errors import DocumentError
from tests import drafts
from tests.support import document, evidence_with, named_cells, quotes, write

OUTLINE = [
    "Abstract",
    "1 Introduction",
    "2 Experiments",
    "2.1 Automatic Metrics",
    "2.2 LLM Judges",
    "A Instructions to Raters",
]


@pytest.fixture(
    scope="module",
    params=[
        *("tex", "docx", "docx in bold"),
        *(pytest.param(name, marks=pytest.mark.latex) for name in ("pdf", "pdf in two columns")),
    ],
)
def draft(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("draft")
    if request.param == "tex":
        return write(folder / "main.tex", drafts.latex())
    if request.param.startswith("docx"):
        return write(folder / "main.docx", drafts.word(styled=request.param == "docx"))
    wide = drafts.EVALUATION.replace("{table}", "{table*}")
    source = drafts.latex() if request.param == "pdf" else drafts.latex(wide, "twocolumn")
    compiled = request.getfixturevalue("compiled")
    compiled(folder, source)  # The second pass resolves the references.
    return compiled(folder, source)


@pytest.fixture
def parsed(draft):
    return parse(draft.name, draft.read_bytes())


def test_every_format_gives_the_title_and_outline(parsed):
    assert parsed.title == drafts.TITLE
    assert [s.title for s in parsed.sections[1:] if s.level != RUN_IN] == OUTLINE


def test_every_format_gives_run_in_headings(parsed):
    section = evidence_with(parsed, "Three annotators").section
    assert section == "2.1 Automatic Metrics › Human evaluation"


def test_every_format_keeps_emphasis_and_lists(parsed):
    marked = [(mark.style, parsed.text[mark.start : mark.end]) for mark in parsed.marks]
    items = [text.lstrip("• ") for style, text in marked if style == "item"]
    assert ("bold", "Coherence") in marked
    assert ("italic", "Fluency") in marked
    assert items == [
        "Coherence: the summary reads as one whole.",
        "Fluency: its sentences are well formed.",
    ]


def test_every_format_gives_the_tables_cells_with_their_names(parsed):
    (table,) = parsed.tables
    cells = named_cells(table)
    assert len(cells) == 12
    assert cells["0.61"] == (["Closed", "GPT-4o"], ["Coherence", "Spearman"])
    assert cells["0.41"] == (["Closed", "Claude 3 Opus"], ["Fluency", "Pearson"])
    assert parsed.text[slice(*table.caption)].startswith("Table 1: Correlation")


def test_a_table_belongs_to_the_section_that_refers_to_it(parsed):
    assert evidence_with(parsed, "0.61").section == "2.2 LLM Judges"


def test_every_format_loses_its_bibliography_and_keeps_its_appendix(parsed):
    assert "CIDEr" not in parsed.text
    assert evidence_with(parsed, "each rater").section == "A Instructions to Raters"


def test_every_format_gives_the_same_record(cli, atlas, draft):
    assert cli("extract", draft).code == 0
    (paper,) = atlas.papers().itertuples()
    assert paper.metrics == ["BERTScore", "ROUGE"]
    assert paper.human_criteria == ["Coherence", "Fluency"]
    assert paper.validates_judge
    cell = atlas.evidence().set_index("quote").loc["0.61"]
    assert cell.row_label == "Closed / GPT-4o"
    assert cell.column_header == "Coherence / Spearman"


def test_every_format_can_be_checked(cli, draft):
    assert json.loads(cli("check", draft, "--json").out)["title"] == drafts.TITLE


def latex_text(body, preamble=""):
    return document(drafts.latex(body, preamble=preamble), "a.tex").text


@pytest.mark.parametrize(
    "hidden",
    [
        "% We use METEOR.\n",
        r"\iffalse We use METEOR. \ifx a \fi Again METEOR. \fi",
        "\\begin{comment}\nWe use METEOR.\n\\end{comment}",
        r"\todo{Try METEOR.}",
    ],
)
def test_comments_are_left_out(hidden):
    text = latex_text(f"Before it. {hidden} It rose by 5\\% after that.")
    assert "METEOR" not in text
    assert "Before it. It rose by 5% after that." in text


def test_a_footnote_follows_its_paragraph_and_leaves_the_sentence_whole():
    parsed = document(drafts.latex(), "a.tex")
    assert "We report ROUGE and BERTScore on the test set." in quotes(parsed)
    assert "We use the stemmed variant throughout." in quotes(parsed)


def test_the_papers_own_macros_are_expanded():
    preamble = r"\newcommand{\metric}[2][sacre]{#1#2} \def\raters{three}"
    assert "We use sacreBLEU and three raters, κ=0.5." in latex_text(
        r"We use \metric{BLEU} and \raters\ raters, $\kappa = 0.5$.", preamble
    )


@pytest.mark.parametrize(
    ("preamble", "source", "text"),
    [
        ("", r"\begin{tabular}{l>{$}c<{$}} a & b \\ c & 1 \end{tabular}", "c | 1"),
        ("", "It costs $20 an hour.", "It costs $20 an hour."),
        (r"\lstnewenvironment{ask}{}{}", "\\begin{ask}\nBe 100% {sure\n\\end{ask}", "100% {sure"),
        ("", r"We ask \verb|gpt_4 %| now.", "We ask gpt_4 % now."),
        ("", r"\url{a.org/%20$b} has it.", "a.org/%20$b has it."),
        (r"\NewDocumentCommand{\m}{m}{#1Score}", r"We use \m{BERT}.", "We use BERTScore."),
        (r"\newcommand{\cp}{\citep}", r"See \cp{bleu}, \citeA{r}.", "See [citation], [citation]."),
        (r"\newif\ifold\oldfalse", r"We \ifold did \else never \fi ask.", "We never ask."),
        ("", r"It is 0.45\textsuperscript{1} of $10^{4}$ $^\dagger$.", "0.45^1 of 10^4 †."),
        ("", r"From \numrange{1}{5} \ding{51}.", "From 1–5 ✓."),
        ("", r"\begin{tcolorbox}[colback=red,title={The prompt}] Go\end{tcolorbox}", "The prompt"),
    ],
)
def test_latex_as_people_write_it_keeps_its_words_and_what_follows(preamble, source, text):
    parsed = latex_text(source, preamble)
    assert text in parsed
    assert "We asked each rater to read the notice before its summary." in parsed


def test_a_macro_that_calls_itself_is_refused():
    with pytest.raises(DocumentError, match="macro"):
        latex_text(r"\again", r"\newcommand{\again}{\again\again}")


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "paper" / "sections" / "results.tex", r"\input{sections/people} We use BLEU.")
    write(tmp_path / "paper" / "sections" / "people.tex", "% Not METEOR.\nPeople rate fluency.")
    write(tmp_path / "paper" / "unused.tex", "An old paragraph, in which we used CIDEr instead.")
    body = "\\section{Results}\\input{sections/results}\n% \\input{unused}\n"
    return write(tmp_path / "paper" / "main.tex", drafts.latex(body))


def test_a_project_is_one_paper_with_its_inputs_filled_in(cli, atlas, project):
    assert cli("extract", project.parent).code == 0
    (paper,) = atlas.papers().itertuples()
    assert paper.metrics == ["BLEU"]
    assert "People rate fluency." in atlas.text(paper.paper_id)


def test_an_edit_to_an_input_is_read_as_a_new_version(cli, atlas, project):
    cli("extract", project)
    write(project.parent / "sections" / "results.tex", "We report ROUGE on the summaries.")
    cli("extract", project)
    assert atlas.papers().metrics.tolist() == [["ROUGE"]]


def test_inputs_are_found_beside_the_main_file_as_after_an_upload(cli, atlas, project):
    for file in (project.parent / "sections").iterdir():
        file.rename(project.parent / file.name)
    assert cli("extract", *project.parent.glob("*.tex")).code == 0
    assert atlas.papers().metrics.tolist() == [["BLEU"]]


def test_a_project_brings_its_style_files_names_and_its_prompts(cli, atlas, project):
    write(project.parent / "names.sty", "\\newcommand{\\metric}{chrF}\n")
    write(project.parent / "prompt.txt", "Be 100% sure of the score that you give.")
    body = r"We report \metric. \lstinputlisting{prompt.txt}"
    write(project, drafts.latex(body, preamble=r"\usepackage{names}"))
    cli("extract", project.parent)
    (paper,) = atlas.papers().itertuples()
    assert "We report chrF.\nBe 100% sure" in atlas.text(paper.paper_id)


def test_an_input_through_a_macro_is_refused_and_not_skipped():
    with pytest.raises(DocumentError, match="it inputs tables/people"):
        latex_text(r"\tab{people}", r"\newcommand{\tab}[1]{\input{tables/#1}}")


def test_a_missing_input_is_named(cli, project):
    (project.parent / "sections" / "people.tex").unlink()
    result = cli("check", project)
    assert result.code != 0
    assert "it inputs sections/people" in result.err


def test_an_input_outside_the_project_is_not_opened(cli, project):
    write(project.parent.parent / "private.tex", "We use METEOR.")
    write(project, drafts.latex(r"\input{../private}"))
    assert "not in its folder" in cli("check", project).err


def test_a_file_that_inputs_itself_is_refused(cli, project):
    write(project.parent / "sections" / "people.tex", r"\input{sections/results}")
    assert "inputs itself" in cli("check", project).err


LATEX = st.sampled_from(
    r"""{ } [ ] $ & \\ % ~ \section \textbf \item \caption \footnote \ref \label \multicolumn
    \multirow \begin{tabular}{ll} \end{tabular} \begin{table} \end{table} \begin{itemize}
    \end{itemize} \newcommand \def \x #1 2 word \' \frac \midrule \verb \title \iffalse""".split()  # noqa: SIM905
)


@given(st.lists(LATEX, max_size=30))
def test_latex_that_would_not_compile_keeps_the_text_before_it(pieces):
    try:
        parsed = document(f"Here are at least five words.\n\n{' '.join(pieces)}", "a.tex")
    except DocumentError as error:
        assert "macro" in str(error)
    else:
        assert "Here are at least five words." in quotes(parsed)


def edited_word(old, new):
    result = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(drafts.word())) as source,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return result.getvalue()


def test_tracked_changes_are_read_as_accepted():
    changed = (
        b'We report </w:t></w:r><w:del w:id="1"><w:r><w:delText>METEOR</w:delText></w:r></w:del>'
        b'<w:ins w:id="2"><w:r><w:t>chrF</w:t></w:r></w:ins><w:r><w:t>'
    )
    parsed = parse("a.docx", edited_word(b"We report ROUGE", changed))
    assert "We report chrF and BERTScore on the test set." in quotes(parsed)


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (b"<m:oMath><m:r><m:t>k=</m:t></m:r><m:r><m:t>0.7</m:t></m:r></m:oMath>", "k=0.7"),
        (b'<w:fldSimple w:instr="SEQ"><w:r><w:t>3</w:t></w:r></w:fldSimple>', "3"),
        (b"<w:r><w:rPr><w:vanish/></w:rPr><w:t>METEOR</w:t></w:r>", ""),
    ],
)
def test_equations_and_fields_are_read_and_hidden_text_is_not(xml, text):
    edited = edited_word(b"We report ROUGE", b"We saw (</w:t></w:r>" + xml + b"<w:r><w:t>)")
    assert f"We saw ({text}) and BERTScore" in parse("a.docx", edited).text


def test_a_word_file_that_unzips_past_the_limit_is_refused():
    with pytest.raises(DocumentError, match="over the limit of 30 MB"):
        parse("a.docx", edited_word(b"We report", b" " * limits.MAX_DOCX_XML_BYTES))


NOUGAT = r"""# Shorter Notices

###### Abstract

We study summarization of notices, and **people** rate them (\(\kappa=0.52\)).

## 1 Results

\begin{table}
\begin{tabular}{l c c} \hline \hline
 & \multicolumn{2}{c}{Fluency} \\
Judge & \(\rho\) & \(\tau\) \\ \hline
GPT-4 & **0.51** & 0.42 \\ \hline \hline \end{tabular}
\end{table}
Table 1: Agreement of 50% of the judges with people.

## References

* Author (2015) A. Author. 2015. CIDEr for boats. In _Proceedings of Boats_, pages 1-9.
"""


def test_a_nougat_conversion_has_its_formulas_and_tables_read():
    parsed = document(NOUGAT, "a.mmd")
    assert "We study summarization of notices, and people rate them (κ=0.52)." in quotes(parsed)
    assert named_cells(parsed.tables[0])["0.51"] == (["GPT-4"], ["Fluency", "ρ"])
    assert parsed.text[slice(*parsed.tables[0].caption)].startswith("Table 1: Agreement of 50%")
    assert "CIDEr" not in parsed.text


def test_an_accent_over_a_long_formula_is_left_out():
    sentence = r"The estimate \(\hat { s _ { n } }\) is near \(\hat{y}\)."
    parsed = document(NOUGAT.replace("We study", f"{sentence} We study"), "a.mmd")
    assert "The estimate s_n is near ŷ." in quotes(parsed)


def test_a_conversion_that_lost_its_pages_fails():
    with pytest.raises(DocumentError, match="lost 3 of its pages"):
        document(NOUGAT + "[MISSING_PAGE_FAIL:2]\n\n" * 3, "a.mmd")
