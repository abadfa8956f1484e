"""The published study's data gives the figures that SciPy gives for it, in exports and on pages."""

import io

import pandas as pd
import pytest

from tests.pages import run_page, shown
from tests.support import run_cli

MT = "Machine Translation"
TASKS = {"Dialogue Generation": 871, MT: 847, "Text Summarization": 734, "Question Answering": 462}
# pair, a, b, then n, both, LR, its interval and G².
PAIRS = [
    ("metrics:human_criteria", "BLEU", "Fluency", 1701, 328, 2.399, 2.05, 2.80, 134.22),
    ("metrics:human_criteria", "SARI", "Grammaticality", 1701, 5, 2.361, 1.06, 5.25, 3.14),
    ("metrics:judge_criteria", "BARTScore", "Fluency", 626, 16, 3.816, 2.52, 5.79, 22.72),
    ("tasks:metrics", MT, "COMET", 3334, 173, 63.496, 31.39, 128.44, 441.28),
    ("uses_llm_judge:metrics", "uses_llm_judge", "Win rate", 3334, 26, 25.416, 8.90, 72.58, 61.75),
]
LABELS = {
    "metrics": "Metrics",
    "tasks": "Tasks",
    "human_criteria": "Human criteria",
    "judge_criteria": "Judge criteria",
    "uses_llm_judge": "LLM judge",
}


@pytest.fixture(scope="module")
def study(shared, tmp_path_factory):
    store = tmp_path_factory.mktemp("study") / "store"
    assert (
        run_cli("import", shared / "study" / "corpus.json", "--keep-terms", "--store", store).code
        == 0
    )
    return store


@pytest.fixture
def export(study):
    return lambda *words: pd.read_csv(io.BytesIO(run_cli("export", *words, "--store", study).raw))


@pytest.fixture
def page(study):
    return lambda name, **parameters: shown(run_page(study, name, **parameters))


def test_totals(export, page):
    papers = export("papers")
    totals = papers[["uses_metrics", "uses_llm_judge", "uses_human_eval", "validates_judge"]].sum()
    assert (len(papers), *totals) == (3334, 3172, 679, 1772, 254)
    assert len(export("papers", "--method=judge", "--method=uses_human_eval")) == 433
    assert len(export("papers", "--study-scope")) == 3334
    text = page("Overview") + page("Judges")
    wanted = [
        "read: 3,334",
        "3,172 of 3,334",
        "679 of 3,334",
        "1,772 of 3,334",
        "433 of 679",
        "254 of 433",
    ]
    assert [words for words in wanted if words not in text] == []


def test_tasks(export, page):
    assert {task: len(export("papers", "--task", task)) for task in TASKS} == TASKS
    text = page("Trends")
    assert [task for task, n in TASKS.items() if f"{task} ({n} papers)" not in text] == []
    assert "Dialogue Generation, 2025: 249 of 866 papers, 28.8%" in page("Trends", view="Tasks")


def test_2025(export, page):
    table = export("adoption", "--year=2025")
    assert set(table.n) == {866}
    assert table.n_yes.tolist() == [820, 403, 402, 137]
    text = page("Overview")
    assert all(f"2025: {yes} of 866 papers" in text for yes in table.n_yes)


@pytest.mark.parametrize(("year", "share"), [(2020, "88.6%"), (2025, "61.8%")])
def test_bleu_in_translation(export, page, year, share):
    row = (
        export("associations", "--pair=tasks:metrics", f"--year={year}")
        .set_index(["a", "b"])
        .loc[MT, "BLEU"]
    )
    assert f"{row.n_both / row.n_a:.1%}" == share
    words = f"{year}: {row.n_both} of {row.n_a} papers, {share}"
    assert f"BLEU, {words}" in page("Trends", view="Terms by year", task=MT)
    assert f"BLEU in {MT}, {words}" in page("Trends", view="Rankings", for_task=MT)


@pytest.mark.parametrize("figures", PAIRS, ids=lambda figures: figures[2])
def test_likelihood_ratios(export, page, figures):
    pair, a, b, n, both, lr, low, high, g2 = figures
    row = export("associations", "--pair", pair).set_index(["a", "b"]).loc[a, b]
    found = row[["n", "n_both", "lr", "lr_low", "lr_high", "g2"]].tolist()
    assert found == pytest.approx([n, both, lr, low, high, g2], abs=0.006)
    rows, columns = map(LABELS.get, pair.split(":"))
    text = page("Associations", view="Any pair", rows=rows, columns=columns, a=a, b=b)
    assert f"with {b}: {both} papers. Of {n:,} counted" in text
    assert f"LR {lr:.2f} (95%: {low:.2f}–{high:.2f}), G² {g2:.2f}" in text


def test_the_default_views_show_the_headline_pairs(page):
    assert "BLEU with Fluency (People): 328 papers" in page("Associations")
    scatter = page("Associations", view="Judge or human")
    assert "In 26 of 679 with a judge: LR 25.42 (95%: 8.90–72.58)" in scatter
    assert "Spearman ρ between the two LRs is" in scatter


def test_task_explains_comet_with_translation_accuracy(export, page):
    def row(*filters):
        return (
            export("associations", *filters)
            .set_index(["a", "b"])
            .loc["COMET", "Translation Accuracy"]
        )

    pooled, within = row(), row("--task", MT)
    assert round(pooled.lr, 1) == 10.2
    assert round(within.lr, 2) == 1.37
    assert pooled.task_explains
    assert pooled.lr_task == pytest.approx(within.lr, rel=0.2)
    cell = {
        "view": "Any pair",
        "rows": "Metrics",
        "columns": "Human criteria",
        "a": "COMET",
        "b": "Translation Accuracy",
    }
    text = page("Associations", **cell)
    assert all(
        words in text
        for words in (
            f"LR {pooled.lr:.2f}",
            f"Task-adjusted {pooled.lr_task:.2f}",
            "Task explains it",
        )
    )
    assert "LR 1.37" in page("Associations", **cell, task=MT)


def test_pearson_r_for_coherence(export, page):
    values = export("judge-agreement").query(
        "statistic == 'Pearson r' and criterion == 'Coherence'"
    )
    means = values.groupby("paper_id").value.mean()
    assert len(values) == 25
    assert len(means) == 5
    assert round(values.value.mean(), 3) == 0.176
    assert round(means.mean(), 3) == 0.403
    words = "Pearson r, Coherence: 25 values from 5 papers, mean"
    assert f"{words} 0.403" in page("Judges")
    assert f"{words} 0.176" in page("Judges", per_paper="false")


def test_metric_names_stay_as_published(export, page):
    wanted = {"Perplexity": 245, "PPL": 25, "Perplexity PPL": 11}
    assert {name: len(export("papers", "--metric", name)) for name in wanted} == wanted
    assert all(
        f"{n} papers. Click one" in page("Papers", metric=name) for name, n in wanted.items()
    )
    assert {"Distinct-n", "DIST", "AUROC", "ROC AUC"} <= set(export("terms").term)
