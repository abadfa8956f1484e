"""One fictional paper with a table, a list and a footnote, in LaTeX and in Word."""

import io

import docx

TITLE = "Shorter Notices: Summarizing What a Harbour Master Announces to Small Boats"
FILLER = (
    "Harbour notices are long, and most sailors read only the first lines of each one before they"
    " leave. We generate summaries that keep the warnings and drop the formal phrases. "
)
TABLE = r"""
\begin{table}[t]\centering\small
\begin{tabular}{llcccc}\toprule
 & & \multicolumn{2}{c}{Coherence} & \multicolumn{2}{c}{Fluency} \\
\cmidrule(lr){3-4}\cmidrule(lr){5-6}
Kind & Judge & Spearman & Pearson & Spearman & Pearson \\ \midrule
Closed & GPT-4o & \textbf{0.61} & 0.58 & 0.47 & 0.44 \\
 & Claude 3 Opus & 0.52 & 0.51 & 0.39 & 0.41 \\
Open & Llama 3 70B & 0.43 & 0.42 & 0.31 & 0.36 \\ \bottomrule
\end{tabular}
\caption{Correlation of each LLM judge with the human ratings.}\label{tab:judges}
\end{table}
"""
EVALUATION = rf"""
\section{{Experiments}}
\subsection{{Automatic Metrics}}
We report ROUGE\footnote{{We use the stemmed variant throughout.}} and BERTScore on the test set.
% We also report METEOR.
{FILLER * 3}

\paragraph{{Human evaluation.}} Three annotators rated 100 generated summaries on two criteria:
\begin{{itemize}}
\item \textbf{{Coherence}}: the summary reads as one whole.
\item \emph{{Fluency}}: its sentences are well formed.
\end{{itemize}}
{TABLE}
\subsection{{LLM Judges}}
We prompt \judge{{}} as a judge to rate the same summaries. Table~\ref{{tab:judges}} gives its
correlation with the human ratings. {FILLER * 3}
"""


def latex(body=EVALUATION, options="", preamble=""):
    return rf"""
\documentclass[{options}]{{article}}
\usepackage{{booktabs}}
\newcommand{{\judge}}{{GPT-4o}}
{preamble}
\title{{{TITLE}}}\author{{The Harbour Office}}\date{{}}
\begin{{document}}
\maketitle
\begin{{abstract}}We study abstractive summarization of harbour notices. {FILLER}\end{{abstract}}
\section{{Introduction}}
{FILLER * 6}

{FILLER * 6}
{body}
\begin{{thebibliography}}{{9}}
\bibitem{{a}} A. Author and B. Writer. 2015. CIDEr for boats. In Proceedings of Boats, pages 1--9.
\bibitem{{b}} C. Author. 2004. SPICE at sea. Journal of Boats, 12:10--19.
\end{{thebibliography}}
\appendix
\section{{Instructions to Raters}}
We asked each rater to read the notice before its summary. {FILLER}
\end{{document}}
"""


def word(styled=True):
    """Without ``styled``, the headings are only bold, as many writers make them."""
    file = docx.Document()

    def heading(text, level):
        if styled:
            file.add_heading(text, level)
        else:
            file.add_paragraph().add_run(text).bold = True

    heading(TITLE, 0)
    heading("Abstract", 1)
    file.add_paragraph(f"We study abstractive summarization of harbour notices. {FILLER}")
    heading("1 Introduction", 1)
    file.add_paragraph(FILLER * 6)
    heading("2 Experiments", 1)
    heading("2.1 Automatic Metrics", 2)
    file.add_paragraph("We report ROUGE and BERTScore on the test set.")
    people = file.add_paragraph()
    people.add_run("Human evaluation.").bold = True
    people.add_run(" Three annotators rated 100 generated summaries on two criteria:")
    coherence, fluency = (file.add_paragraph(style="List Bullet") for _ in range(2))
    coherence.add_run("Coherence").bold = True
    coherence.add_run(": the summary reads as one whole.")
    fluency.add_run("Fluency").italic = True
    fluency.add_run(": its sentences are well formed.")
    file.add_paragraph("Table 1: Correlation of each LLM judge with the human ratings.")
    _judges_table(file)
    heading("2.2 LLM Judges", 2)
    file.add_paragraph(
        "We prompt GPT-4o as a judge to rate the same summaries. Table 1 gives its correlation"
        " with the human ratings."
    )
    heading("References", 1)
    file.add_paragraph("A. Author. 2015. CIDEr for boats. In Proceedings of Boats, pages 1-9.")
    heading("A Instructions to Raters", 1)
    file.add_paragraph("We asked each rater to read the notice before its summary.")
    content = io.BytesIO()
    file.save(content)
    return content.getvalue()


ROWS = [
    ["", "", "Coherence", "", "Fluency", ""],
    ["Kind", "Judge", "Spearman", "Pearson", "Spearman", "Pearson"],
    ["Closed", "GPT-4o", "0.61", "0.58", "0.47", "0.44"],
    ["", "Claude 3 Opus", "0.52", "0.51", "0.39", "0.41"],
    ["Open", "Llama 3 70B", "0.43", "0.42", "0.31", "0.36"],
]


def _judges_table(file):
    table = file.add_table(len(ROWS), len(ROWS[0]))
    for first, last in [((0, 2), (0, 3)), ((0, 4), (0, 5)), ((2, 0), (3, 0))]:
        table.cell(*first).merge(table.cell(*last))
    for row, texts in enumerate(ROWS):
        for column, text in enumerate(texts):
            if text:
                table.cell(row, column).text = text
