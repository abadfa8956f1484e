"""The report on one paper."""

import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

import evalatlas
from backend.checks.rules import CHECKS, examine
from backend.exchange.markup import latex_text
from backend.pipeline.tasks import File
from evalatlas.shipped import EXAMPLE_DRAFT
from extraction.documents import parse
from tests.support import paper, write

DRAFT = EXAMPLE_DRAFT.read_text()
JUDGE = "a mean score of 4.4."
PEOPLE = "higher on both."
FLAGGED = {
    "metrics_without_criterion", "judge_not_validated", "judge_version", "judge_prompt",
    "human_agreement",
}  # fmt: skip


def findings(text):
    return {finding.name: finding for finding in examine(File("a.md", text.encode())).findings}


def flags(text):
    return {name for name, finding in findings(text).items() if finding.is_flag}


@pytest.mark.parametrize(
    ("flag", "after", "sentence"),
    [
        ("judge_version", JUDGE, "All calls went to gpt-4-0613."),
        ("judge_prompt", JUDGE, "The evaluation prompt is in Appendix B."),
        ("human_agreement", PEOPLE, "Inter-annotator agreement is a Fleiss' kappa of 0.61."),
        ("metrics_without_criterion", "templates 33.0.", "BLEU and ROUGE-L measure word overlap."),
        (
            "judge_not_validated",
            PEOPLE,
            "The scores of GPT-4 correlate with the human ratings, with a Spearman correlation"
            " of 0.58.",
        ),
    ],
)
def test_one_sentence_clears_one_flag_and_is_quoted(flag, after, sentence):
    mended = DRAFT.replace(after, f"{after} {sentence}")
    assert flags(mended) == FLAGGED - {flag}
    assert findings(mended)[flag].evidence[0].quote == sentence


@pytest.mark.parametrize(
    ("flag", "sentence"),
    [
        ("judge_version", "The forecasts were drafted by gpt-4o-2024-08-06."),
        ("judge_version", "We sent GPT-4 (1000 forecasts) in all."),
        ("judge_prompt", "Table 2 shows the scores for each prompt."),
        ("human_agreement", "We did not measure inter-annotator agreement. Table 3 has more."),
        ("metrics_without_criterion", "We used BLEU and ROUGE, and Distinct-2 for diversity."),
    ],
)
def test_a_near_miss_clears_nothing(flag, sentence):
    assert flag in flags(DRAFT.replace("We leave slugs", f"{sentence} We leave slugs"))


@pytest.mark.parametrize("model", ["claude-3-5-sonnet-20241022", "gpt-oss-120b", "Llama-3.1-70B"])
def test_exact_versions(model):
    assert not findings(DRAFT.replace("GPT-4", model))["judge_version"].is_flag


@pytest.mark.parametrize(
    "sentence",
    ["For 100 outputs we asked annotators.", "We collected 600 judgments from annotators."],
)
def test_a_count_of_items_is_no_count_of_people(sentence):
    assert "human_evaluators" in flags(
        re.sub(r"We recruited six\sannotators on Prolific.", sentence, DRAFT)
    )


def test_a_bare_human_evaluation_and_n_grams():
    bare = "We conduct a human evaluation of the summaries. The annotators rated ours higher."
    text = paper(
        experiments=f"We report BLEU and ROUGE on the test set.\n\n## 4 Human evaluation\n\n{bare}"
    )
    assert flags(text) >= {
        "only_ngram_metrics",
        "human_criteria",
        "human_evaluators",
        "human_agreement",
    }
    assert "only_ngram_metrics" not in flags(text.replace("BLEU and", "BERTScore and"))


def test_three_formats_say_the_same_and_nothing_is_stored(cli, store, tmp_path):
    path = write(
        tmp_path / "a.md", DRAFT.replace("Allotments", r"\<img src=x\> \*beds\* | \[a\](b)")
    )
    report = json.loads(cli("check", path, "--format", "json").out)
    assert {flag["check"] for flag in report["flags"]} == FLAGGED
    assert all(flag["searched_for"] and flag["evidence"] for flag in report["flags"])
    assert report["measures"]["human_evaluators"] == 6
    assert report["peers"]["source"] == "the starter collection"
    assert cli("check", path, "-o", tmp_path / "report.md").code == 0
    page = MarkdownIt().enable("table").render((tmp_path / "report.md").read_text())
    assert "<img" not in page
    assert "<em>" not in page
    assert "<a " not in page
    assert "<table>" in page
    text = cli("check", path).out
    assert all(flag["title"] in text for flag in report["flags"])
    assert not store.exists()
    assert cli("check", path, "-o", path).code == 2
    assert path.read_text().count("fictional") == 2


def test_not_found_is_never_worded_as_not_done():
    assert all("found" in check.flagged for check in CHECKS.values())
    assert not re.search(
        r"did not|does not|fail|lacks|missing", " ".join(map(str, CHECKS.values()))
    )


def test_the_shares_are_those_of_the_stores_papers_on_the_task(cli, tmp_path):
    for number, metric in enumerate(("ROUGE", "ROUGE", "METEOR")):
        write(
            tmp_path / "in" / f"{number}.md",
            paper(f"Pot {number}", f"We report {metric} on the test set."),
        )
    cli("extract", tmp_path / "in")
    result = cli("check", tmp_path / "in" / "0.md", "--json", "--collection", "my-papers")
    shares = {row["term"]: row for row in json.loads(result.out)["peers"]["shares"]}
    assert [shares["ROUGE"][key] for key in ("in_paper", "n_yes", "n")] == [True, 1, 2]


def test_a_bad_file_is_named(cli, tmp_path):
    result = cli("check", write(tmp_path / "cut.pdf", b"%PDF-1.4 nothing"))
    assert result.code == 1
    assert "cut.pdf: the file is corrupt" in result.err
    assert cli("check", tmp_path).code == 2


@pytest.mark.parametrize(
    ("columns", "numbering"),
    [
        ("onecolumn", ""),
        ("twocolumn", ""),
        ("onecolumn", r"\modulolinenumbers[5]"),
        (
            "twocolumn",
            r"\renewcommand\thelinenumber{0\ifnum\value{linenumber}<10 0\fi\arabic{linenumber}}",
        ),
    ],
)
def test_a_review_copy_reads_like_the_paper(compiled, tmp_path, columns, numbering):
    blocks = (
        rf"\section*{{{block.strip('# ')}}}" if block[0] == "#" else latex_text(block)
        for block in DRAFT.split("\n\n")
    )
    body = "\n\n".join([r"\begin{document}\hyphenpenalty=10000", *blocks, r"\end{document}"])
    opening = rf"\documentclass[{columns}]{{article}}\usepackage[switch]{{lineno}}"
    plain, numbered = (
        parse("a.pdf", compiled(tmp_path, opening + more + body).read_bytes()).text
        for more in ("", rf"{numbering}\linenumbers")
    )
    assert numbered == plain
    assert "We recruited six annotators on Prolific." in plain


def test_line_numbers_that_start_again_on_each_page():
    lines = [f"Raters saw {'very ' * (n % 7)}many of the texts{'.' * (n % 2)}" for n in range(30)]
    numbered = "\n".join(f"{number} {line}" for number, line in enumerate(lines, 1))
    texts = (
        parse("a.txt", "\f".join([page] * 4).encode()).text for page in (numbered, "\n".join(lines))
    )
    assert len(set(texts)) == 1


def test_a_report_without_checks_does_not_say_no_flags():
    report = evalatlas.check(File("a.md", DRAFT.encode()))
    unchecked = replace(report, draft=report.draft._replace(findings=()))
    assert "No check could be made" in unchecked.render("text")
    assert "No flags" not in unchecked.render("text")
