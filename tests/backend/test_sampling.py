"""Choosing items in rounds."""

import json

import numpy as np
import pandas as pd
import pytest

from backend.workbench import sampling, table
from backend.workbench.sampling import Pool, overlap_metrics
from evalatlas import File, UsageError, workbench
from evalatlas.shipped import EXAMPLE_OUTPUTS, EXAMPLE_UNRATED
from tests.support import write

RATED = pd.read_csv(EXAMPLE_OUTPUTS)
TRUTH = RATED.groupby(["item_id", "output"]).human_accuracy.min()


def table_of(frame):
    return table.read_input(File("a.csv", frame.to_csv(index=False).encode()))


def rate(path):
    sheet = pd.read_excel(path)
    sheet["human_accuracy"] = TRUTH[
        pd.MultiIndex.from_frame(sheet[["item_id", "output"]])
    ].to_numpy()
    sheet.sort_values("output").to_excel(path, index=False)
    return sheet


def test_rounds_across_days_choose_what_a_replay_does(cli, tmp_path):
    folder, items = tmp_path / "sheets", []
    folder.mkdir()
    options = ("--size=7", "--rounds=3", "--criterion=Accuracy")
    for number in (1, 2, 3):
        path = folder / f"round-{number}.xlsx"
        result = cli("sample", EXAMPLE_UNRATED, *options, "--ratings", folder, "-o", path)
        assert f"Round {number} of 3" in result.out
        sheet = rate(path)
        assert list(sheet) == [
            "row_id",
            "round",
            "item_id",
            "source",
            "reference",
            "output",
            "human_accuracy",
        ]
        items.append(set(sheet.item_id))
    assert cli("sample", EXAMPLE_UNRATED, *options, "-o", path).code == 2
    assert pd.read_excel(path).human_accuracy.notna().all()
    cli("sample", EXAMPLE_UNRATED, *options, "--ratings", folder, "-o", tmp_path / "final.csv")
    final = pd.read_csv(tmp_path / "final.csv")
    assert final.groupby("round").item_id.agg(set).tolist() == items
    assert [*map(len, items)] == [3, 2, 2]
    assert len(final) == 28
    assert final.system.nunique() == 4

    whole = pd.read_csv(EXAMPLE_UNRATED).join(TRUTH, on=["item_id", "output"])
    shuffled = write(
        tmp_path / "whole.csv", whole.sample(frac=1, random_state=1).to_csv(index=False)
    )
    cli("sample", shuffled, *options, "-o", tmp_path / "replay.csv")
    assert pd.read_csv(tmp_path / "replay.csv")[list(final)].equals(final)


def test_a_sheet_gives_no_system_away(cli, tmp_path):
    marked = RATED.assign(output="<v>" + RATED.system + "</v> said it").filter(regex="^(?!human)")
    path = write(tmp_path / "a.csv", marked.to_csv(index=False))
    texts = [
        cli("sample", path, "--size=20", "--rounds=1", f"--seed={seed}").out for seed in (0, 0, 1)
    ]
    assert texts[0] == texts[1] != texts[2]
    assert "<v>" not in texts[0]
    sheet = pd.read_csv(write(tmp_path / "sheet.csv", texts[0]))
    assert sheet.groupby("item_id").output.first().nunique() == 4


def test_gaps_skips_and_sheets_of_another_table(cli, tmp_path):
    path = tmp_path / "one.csv"
    cli("sample", "--example", "-o", path)
    sheet = pd.read_csv(path)

    def returning(values, **changes):
        sheet.assign(human_overall=values, **changes).to_csv(path, index=False)
        return cli("sample", "--example", "--ratings", path)

    rest = returning([3] * 7 + [""]).out.splitlines()
    assert len(rest) == 2
    assert rest[1].split(",")[:2] == [sheet.row_id[7], "1"]
    assert "Round 2 of 5" in returning([3] * 7 + ["Skip"]).err
    assert "row 9, column human_overall" in returning([3] * 7 + ["good"]).err
    assert "Round 2 of 5" in returning(3, human_notes="Hm").err
    path.write_text(path.read_text() + ",,,,,,3\n")
    assert "may hold ratings" in cli("sample", "--example", "-o", path).err
    assert "row 2, column row_id" in returning(3, row_id="r0").err
    second = pd.read_csv(write(tmp_path / "two.csv", returning(3).out)).assign(human_overall=1)
    alone = cli("sample", "--example", "--ratings", write(path, second.to_csv()))
    assert "round 2 is not used" in alone.err
    assert "Round 1 of 5" in alone.err


def test_the_first_round_is_the_correctly_sorted_one(shared):
    folder = shared / "methods" / "casf"
    for name, wanted in json.loads((folder / "reference_selections.json").read_text()).items():
        pool, items = (
            Pool.of(table.read_input(folder / f"{name}.csv.gz"), []),
            wanted["preliminary_items"],
        )
        assert (
            list(pool.items[sampling.preliminary(pool, wanted["preliminary_metric"], len(items))])
            == items
        )


def pool_of(outputs):
    ids = [f"{n:02}" for n in range(len(outputs))]
    frame = pd.DataFrame(
        {"item_id": ids, "system": "a", "output": outputs, "metric_m": range(len(ids))}
    )
    return Pool.of(table_of(frame), [])


def test_the_controller_avoids_what_is_chosen_and_the_learner_sees_only_that():
    same, other = "the cat sat on the mat", "the cat sat on the roof"
    pool = pool_of([same, same, "a dog barks", "a dog barks", other, same, "birds sing"])
    ratings = pd.DataFrame({"human_a": [1.0] * 7}, pool.metrics.index)
    assert sampling.next_round(pool, [0], ratings, 3) == [2, 4, 6]

    pool = pool_of([f"text {n}" for n in range(20)])
    ratings = pd.DataFrame({"human_a": np.r_[0:10, -10:0] * 1.0}, pool.metrics.index)
    early, late = (sampling.predictions(pool, chosen, ratings) for chosen in ([0, 9], [0, 9, 15]))
    assert early[19] > early[0]
    assert late[19] < late[0]


def test_overlap_metrics_match_the_libraries_and_work_in_any_script(shared):
    for name, columns in (
        ("mqm/wmt21_ted_zhen", "bleu chrf"),
        ("casf/realsumm", "rouge1 rouge2 rougel"),
    ):
        table = table_of(pd.read_csv(shared / "methods" / f"{name}.csv.gz", nrows=30))
        ours = overlap_metrics(table)
        for column in (f"metric_{column}" for column in columns.split()):
            assert ours[column].tolist() == pytest.approx(table.numbers(column).tolist(), abs=1e-3)
    for output, reference in (("кот спит дома", "кот спит тут"), ("猫在家", "猫在这")):
        table = table_of(pd.DataFrame({"item_id": [1], "output": output, "reference": reference}))
        assert overlap_metrics(table).metric_rouge1.item() == pytest.approx(2 / 3)


@pytest.fixture
def first_sheet():
    return workbench.sample(EXAMPLE_UNRATED, criteria=["accuracy"]).table.assign(human_accuracy=3)


def as_file(name, sheet):
    return File(name, sheet.to_csv(index=False).encode())


def test_two_sheets_of_one_name_are_not_averaged(first_sheet):
    sheets = [as_file("a.csv", first_sheet.assign(human_accuracy=n)) for n in (1, 5)]
    with pytest.raises(UsageError, match=r"two sheets are named a\.csv"):
        workbench.sample(EXAMPLE_UNRATED, sheets)


@pytest.mark.parametrize(("slip", "scale"), [(55, None), (6, "1-5")])
def test_a_rating_off_the_scale_is_refused(first_sheet, slip, scale):
    first_sheet.iloc[0, -1] = slip
    with pytest.raises(UsageError, match=f"row 2, column human_accuracy.*{slip}"):
        workbench.sample(EXAMPLE_UNRATED, as_file("a.csv", first_sheet), scale=scale)
    assert (
        workbench.sample(EXAMPLE_UNRATED, as_file("a.csv", first_sheet), scale="0-100").round == 2
    )


def test_a_sheet_with_a_renamed_column_is_not_passed_over(first_sheet):
    renamed = as_file("a.csv", first_sheet.rename(columns={"human_accuracy": "my rating"}))
    with pytest.raises(UsageError, match="has ratings only in my_rating"):
        workbench.sample(EXAMPLE_UNRATED, renamed)


def test_a_corrected_copy_in_another_folder_is_refused_and_a_second_rater_is_not(
    first_sheet, tmp_path
):
    def saved(folder, sheet):
        return write(tmp_path / folder / "a.csv", sheet.to_csv(index=False))

    own, corrected = saved("own", first_sheet), first_sheet.copy()
    corrected.iloc[0, -1] = 4
    with pytest.raises(UsageError, match="two sheets are named"):
        workbench.sample(EXAMPLE_UNRATED, [own, saved("corrected", corrected)])
    second = saved("second", first_sheet.assign(human_accuracy=5))
    assert workbench.sample(EXAMPLE_UNRATED, [own, second, own.parent]).round == 2


def test_counts_of_errors_may_have_a_long_tail(first_sheet):
    first_sheet.iloc[:2, -1] = [25, 0]
    assert workbench.sample(EXAMPLE_UNRATED, as_file("a.csv", first_sheet)).round == 2
