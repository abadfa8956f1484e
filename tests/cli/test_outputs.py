"""What commands write: the format that the name promises, and text that stays text."""

import json
import re

import pytest

from evalatlas.shipped import EXAMPLE_DRAFT
from tests.support import write

CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
COMMANDS = [
    ("export", "papers"),
    ("check", EXAMPLE_DRAFT),
    ("heds", "new"),
    ("validate", "--example"),
    ("sample", "--example"),
    ("rescale", "--example"),
    ("labels", "export", "check"),
    ("score", "check"),
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: str(command[0]))
def test_an_unknown_suffix_is_refused(cli, atlas, examples, tmp_path, command):
    sample = atlas.labels.draw("check", size=1, fields=["is_nlg"])
    for name in ("first", "second"):
        sample.save(sample.papers[0], name, {"is_nlg": "yes"})
    for name in ("a.png", "a.xls", "a.csv.gz"):
        result = cli(*command, "-o", tmp_path / name)
        assert result.code == 2
        assert "cannot be written as" in result.err
        assert not (tmp_path / name).exists()


def test_a_table_is_not_written_as_csv_under_a_json_name(cli, examples, tmp_path):
    assert cli("export", "papers", "-o", tmp_path / "a.json").code == 2
    assert cli("export", "papers", "-o", tmp_path / "a.json", "--format=jsonl").code == 0


def test_control_characters_reach_no_output(cli, atlas, tmp_path):
    odd = "\x1b[31m\x9b\x07"
    text = f"# Red{odd} tea\n\nWe study summarization. We report BLEU{odd} on the test set.\n"
    row = {"paper_id": "P19-1001", "title": f"Red{odd}", "is_nlg": True, "tasks": [f"Tea{odd}"]}
    file = write(tmp_path / f"a{odd}.md", text * 20)
    results = [
        cli("extract", file, write(tmp_path / f"b{odd}.pdf", "%PDF")),
        cli("import", write(tmp_path / "a.jsonl", json.dumps(row))),
        cli("correct", "P19-1001", "venue", f"ACL{odd}", "--who", odd),
        *(cli("export", table) for table in ("papers", "evidence", "corrections")),
        cli("export", "papers", "--format=jsonl"),
        cli("status"),
        cli("check", file),
        cli("correct", f"nobody{odd}", "year", "2020"),
    ]
    assert [r for r in results if CONTROL.search(r.out + r.err)] == []
    assert not CONTROL.search(atlas.select().bibtex())
