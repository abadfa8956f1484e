import pytest

from backend.store.log import ConflictError
from tests.support import paper, record, write


def test_a_merge_applies_everywhere_and_to_later_papers_and_can_be_undone(
    cli, atlas, examples, tmp_path
):
    before = atlas.papers()
    assert (
        cli("terms", "merge", "judge_criteria", "Coherence", "Faithfulness", "--into", "Sense").code
        == 0
    )
    row = record(atlas, examples["Short"])
    assert row.judge_criteria == ["Sense"]
    assert row.shared_criteria == ["Sense"]
    assert row.human_criteria == ["Fluency", "Sense"]
    assert atlas.judge_agreement().criterion.tolist() == ["Sense"]
    assert "Sense" in set(atlas.evidence().value) & set(atlas.associations().b) & set(
        atlas.terms().term
    )
    assert len(atlas.papers(criterion="sense")) == 1
    cli("terms", "undo", "human_criteria")
    assert atlas.papers().equals(before)

    cli("terms", "rename", "metrics", "ROUGE", "Overlap")
    cli(
        "extract", write(tmp_path / "P19-1001.md", paper(experiments="We report ROUGE-2 and BLEU."))
    )
    assert record(atlas, "P19-1001").metrics == ["BLEU", "Overlap"]
    atlas.correct("P19-1001", "metrics", "Overlap", op="remove")
    assert record(atlas, "P19-1001").metrics == ["BLEU"]
    cli("terms", "undo", "metrics")
    assert record(atlas, "P19-1001").metrics == ["BLEU"]


def test_a_split_keeps_each_spellings_quotes(cli, atlas, examples):
    cli("terms", "split", "metrics", "SacreBLEU", "--into", "SacreBLEU")
    assert atlas.papers(metric="SacreBLEU").paper_id.tolist() == [examples["Glossaries"]]
    assert atlas.papers(metric="BLEU").paper_id.tolist() == [examples["Tide"]]
    assert "SacreBLEU" in atlas.evidence().query("value == 'SacreBLEU'").quote.item()
    atlas.correct(examples["Tide"], "metrics", "SacreBLEU", op="add")
    assert {"BLEU", "SacreBLEU"} < set(record(atlas, examples["Tide"]).metrics)


def test_near_duplicates_are_suggested_until_settled(cli, atlas, store, tmp_path):
    names = [
        "Perplexity",
        "Perplexity",
        "PPL",
        "TeaScore",
        "TeaScore",
        "Tea Scores",
        "Brew-14",
        "Brew-16",
        "BLEU",
        "BLEURT",
    ]
    rows = "".join(f"p{n},yes,{name}\n" for n, name in enumerate(names))
    cli(
        "import",
        write(tmp_path / "a.csv", f"paper_id,uses_metrics,metrics\n{rows}"),
        "--keep-terms",
    )

    def suggested():
        return [
            line.split(",")[0:3:2]
            for line in cli("terms", "suggest", "metrics").out.splitlines()[1:]
        ]

    assert suggested() == [["PPL", "Perplexity"], ["Tea Scores", "TeaScore"]]
    cli("terms", "merge", "metrics", "PPL", "--into=Perplexity")
    atlas.vocabulary.edit("distinct", "metrics", ["Tea Scores"], "TeaScore")
    assert suggested() == []
    assert len(atlas.papers(metric="Perplexity")) == 3
    assert len(atlas.papers(metric="TeaScore")) == 2


def test_a_mistyped_or_stale_edit_is_refused(cli, atlas, examples):
    assert "did you mean 'BLEU'" in cli("terms", "rename", "metrics", "BLEUU", "x").err
    assert (
        cli("terms", "rename", "year", "2021", "x").code
        == cli("terms", "undo", "metrics").code
        == 2
    )
    cli("terms", "rename", "metrics", "BLEU", "x", "--who=someone")
    with pytest.raises(ConflictError, match="someone"):
        atlas.vocabulary.edit("merge", "metrics", ["x"], "y", follows=None)


def test_edits_of_terms_leave_other_corrections_as_they_were_meant(cli, atlas, examples):
    tide = examples["Tide"]
    atlas.correct(tide, "metrics", "BLEU", op="remove")
    cli("terms", "merge", "metrics", "BLEU", "--into=METEOR")
    assert record(atlas, tide).metrics == ["METEOR", "PARENT"]
    cli("terms", "rename", "metrics", "PARENT", "ROUGE (table)")
    atlas.correct(tide, "metrics", record(atlas, tide).metrics, op="confirm")
    assert record(atlas, tide).metrics == ["METEOR", "ROUGE (table)"]
