"""A damaged store is named, never read as empty, and never made worse."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import COMMAND, EXAMPLES, ROOT, records, run_cli, write

FULL = Path("/dev/full")
ROW = json.dumps({"paper_id": "P19-1001", "is_nlg": True})


def without(key):
    return lambda manifest: manifest.pop(key)


@pytest.mark.parametrize("age", ["new", "format-1"])
@pytest.mark.parametrize(
    "harm",
    [
        without("tables"),
        without("next_seq"),
        lambda manifest: manifest["tables"].clear(),
        lambda manifest: manifest["tables"].pop("answers"),
        lambda manifest: manifest["tables"].pop("members"),
    ],
    ids=["no tables key", "no next_seq", "no tables", "no answers", "no members"],
)
def test_an_incomplete_manifest_costs_no_table(cli, store, tmp_path, request, age, harm):
    if age == "new":
        request.getfixturevalue("examples")
    else:
        shutil.copytree(ROOT / "tests" / "stores" / age, store)
    manifest = json.loads((store / "manifest.json").read_text())
    harm(manifest)
    write(store / "manifest.json", json.dumps(manifest))
    files = sorted((store / "tables").iterdir())
    for command in (("export", "papers"), ("import", write(tmp_path / "a.jsonl", ROW))):
        result = cli(*command)
        assert result.code == 1
        assert "manifest.json is damaged" in result.err
    assert sorted((store / "tables").iterdir()) == files


def test_a_manifest_that_cannot_be_read_is_named(cli, examples, store):
    (store / "manifest.json").unlink()
    (store / "manifest.json").mkdir()
    assert "cannot read" in cli("status").err


@pytest.mark.parametrize("harm", ["cut", "deleted"])
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("corrections.sqlite", ("export", "papers")),
        ("labels.sqlite", ("score", "check")),
        ("datasheets.sqlite", ("heds", "check", "mine")),
    ],
)
def test_a_cut_or_deleted_database_is_named(cli, atlas, examples, store, name, command, harm):
    atlas.correct(examples["Tide"], "year", 2020)
    atlas.labels.draw("check", size=2)
    cli("heds", "new", "--name", "mine")
    content = (store / name).read_bytes()
    (store / name).unlink()
    if harm == "cut":
        write(store / name, content[:-100])
    result = cli(*command)
    assert result.code == 1
    assert name in result.err


@pytest.mark.parametrize(
    "name", ["manifest.json", "corrections.sqlite", "labels.sqlite", "tables/a.parquet", "link.csv"]
)
def test_an_output_never_replaces_a_file_of_a_store(cli, atlas, examples, store, name):
    atlas.correct(examples["Tide"], "year", 2020)
    (store / "link.csv").symlink_to(store / "manifest.json")
    before = records(store)
    result = cli("export", "papers", "--format=csv", "-o", store / name)
    assert result.code == 2
    assert "a store's own files" in result.err
    assert records(store) == before


@pytest.mark.parametrize(
    "name", ["x" * 300, "a\0b", "a\udcffb", "file/below", "loop"], ids=lambda n: ascii(n[:9])
)
def test_an_odd_store_path_gets_a_plain_error(tmp_path, name):
    write(tmp_path / "file", "")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    result = run_cli("extract", EXAMPLES / "papers", "--store", f"{tmp_path}/{name}")
    assert result.code in (1, 2)
    assert "Error" in result.err


@pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")
def test_a_full_standard_output_gets_a_plain_error(examples, store):
    with FULL.open("wb") as full:
        command = [*COMMAND, "export", "papers", "--store", store]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert "No space left" in result.stderr
    assert "Traceback" not in result.stderr
