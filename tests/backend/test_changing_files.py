"""Files that are broken, or that change or vanish during a run."""

import shutil

from backend.pipeline import ingest
from backend.records.catalogue import Collection
from backend.store.log import Log
from backend.store.writer import Writer
from tests.support import record, write


def before_parsing(monkeypatch, harm):
    """Runs ``harm`` once, after the first file was hashed and before it is parsed."""
    planned = ingest.step_for

    def step_for(*arguments):
        step = planned(*arguments)
        monkeypatch.setattr(ingest, "step_for", planned)
        harm()
        return step

    monkeypatch.setattr(ingest, "step_for", step_for)


def titles(atlas):
    return sorted(atlas.papers().title)


def test_a_pdf_that_is_replaced_in_mid_run_is_not_stored_as_the_old_one(
    atlas, pdfs, tmp_path, monkeypatch
):
    file = write(tmp_path / "a.pdf", pdfs[0])
    before_parsing(monkeypatch, lambda: write(file, pdfs[1]))
    (failure,) = atlas.extract(file).failures
    assert "changed during the run" in failure.reason
    assert not atlas.extract(file, write(tmp_path / "original.pdf", pdfs[0])).failures
    assert titles(atlas) == ["Summaries of Kettle 0", "Summaries of Kettle 1"]


def test_a_folder_that_is_away_for_a_moment_leaves_no_failure(atlas, pdfs, tmp_path, monkeypatch):
    folder = write(tmp_path / "in" / "a.pdf", pdfs[0]).parent
    before_parsing(monkeypatch, lambda: folder.rename(tmp_path / "away"))
    assert atlas.extract(folder).failures
    (tmp_path / "away").rename(folder)
    assert not atlas.extract(folder).failures
    assert atlas.status()["failures"] == []
    assert titles(atlas) == ["Summaries of Kettle 0"]


def test_deleted_pdfs_come_back_from_files_and_downloads(atlas, store, site, pdfs, tmp_path):
    site.publish("2030.inlg", {"main": pdfs[:1]})
    sources = [write(tmp_path / "a.pdf", pdfs[1]), "2030.inlg-main"]
    atlas.extract(sources)
    shutil.rmtree(store / "pdfs")
    atlas.extract(sources)
    assert {atlas.paper(name).pdf.read_bytes() for name in atlas.select()} == {*pdfs[:2]}


def test_a_failed_file_is_no_paper(cli, atlas, examples, tmp_path):
    files = write(tmp_path / "pdfs.zip", b"PK\3\4"), write(tmp_path / "cut.pdf", b"%PDF-1.4 cut")
    assert cli("extract", *files).code == 1
    assert set(atlas.papers().paper_id) == set(examples.values())
    assert atlas.select().bibtex().count("\n@") == len(examples) - 1
    assert "2 files failed" in cli("status").out


def test_a_broken_file_with_a_good_papers_id_leaves_that_paper_alone(atlas, pdfs, tmp_path):
    atlas.extract(write(tmp_path / "good" / "P19-1001.pdf", pdfs[0]))
    assert atlas.extract(write(tmp_path / "bad" / "P19-1001.pdf", b"%PDF-1.4 cut")).failures
    assert record(atlas, "P19-1001").status == "read"
    assert atlas.paper("P19-1001").failures == []


def test_a_failed_file_that_was_corrected_as_a_paper_stays_one(atlas, store):
    with Writer(store) as writer:  # As the first release stored a failure.
        for name in ("P19-1001", "P19-1002"):
            failure = {"paper_id": name, "path": f"{name}.pdf", "file_hash": name, "error": "cut"}
            writer.add(
                {"sources": [failure], "papers": [{"paper_id": name, "origin": "id"}]},
                {"members": [{"paper_id": name, "collection": "c"}], **Collection("c").entry()},
            )
    Log(store).append("P19-1001", "is_nlg", [("set", "yes")], who="a", why="", follows=None)
    assert atlas.papers()[["paper_id", "is_nlg"]].to_numpy().tolist() == [["P19-1001", True]]
