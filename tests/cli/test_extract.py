import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

import evalatlas
from backend.store.writer import Writer
from extraction.documents import limits
from scripts.typeset import typeset
from tests.support import EXAMPLES, paper, record, run_cli, write

PDF = (EXAMPLES / "papers" / "minutes.pdf").read_bytes()


def test_a_repeat_does_no_work(cli, atlas, tmp_path, store):
    write(tmp_path / "in" / "a.md", paper())
    assert "1 read, 0 already done" in cli("extract", tmp_path / "in").out
    before = (store / "manifest.json").read_bytes()
    again = cli("extract", tmp_path / "in")
    assert again.code == 0
    assert "0 read, 1 already done" in again.out
    assert f"Store: {store}" in again.err
    assert "1 already done" in cli("extract").out
    assert (store / "manifest.json").read_bytes() == before
    assert atlas.papers().metrics[0] == ["BLEU", "ROUGE"]


def test_bad_files_fail_alone_with_their_reasons(cli, atlas, tmp_path):
    folder = tmp_path / "in"
    write(folder / "good.md", paper())
    write(folder / "empty.pdf", b"")
    write(folder / "empty.txt", b"")
    write(folder / "cut.pdf", PDF[:400])
    with write(folder / "huge.pdf", b"%PDF-").open("ab") as file:
        file.truncate(limits.MAX_BYTES + 1)
    assert cli("extract", folder).code == 1
    status = json.loads(cli("status", "--json").out)
    assert status["read"] == 1
    assert status["failed"] == 4
    reasons = {os.path.split(f["source"])[1]: f["reason"] for f in status["failures"]}
    assert "corrupt" in reasons["cut.pdf"]
    assert "limit of 100 MB" in reasons["huge.pdf"]
    assert "empty.txt: the file is empty" in cli("status").out
    assert atlas.adoption().n.tolist() == [1] * 4
    assert len(atlas.papers()) == 1
    assert atlas.select().bibtex().count("@") == 1
    assert "Failed earlier" in cli("extract", folder).err

    write(folder / "cut.pdf", PDF)
    cli("extract", folder)
    assert atlas.status()["read"] == 2
    assert atlas.status()["failed"] == 3


def test_the_same_paper_twice_is_one_paper(cli, atlas, tmp_path, store):
    write(tmp_path / "in" / "2023.acl-long.7.pdf", PDF)
    write(tmp_path / "in" / "a copy.pdf", PDF)
    write(tmp_path / "in" / "as text.txt", (EXAMPLES / "minutes.txt").read_bytes())
    write(
        tmp_path / "more" / "2023.acl-long.7.pdf",
        typeset((EXAMPLES / "minutes.txt").read_text(), "v2"),
    )
    cli("extract", tmp_path / "in")
    cli("extract", tmp_path / "more", "--collection", "second")
    papers = atlas.papers()
    assert papers.paper_id.tolist() == ["2023.acl-long.7"]
    assert papers.collections[0] == ["my-papers", "second"]
    assert PDF in [path.read_bytes() for path in (store / "pdfs").iterdir()]


def test_a_papers_id_never_changes(cli, atlas, tmp_path):
    cli("extract", write(tmp_path / "draft.md", paper()))
    first = atlas.papers().paper_id[0]
    cli("extract", write(tmp_path / "P19-1001.md", paper()))
    row = record(atlas, first)
    assert len(atlas.papers()) == 1
    assert row.anthology_id == "P19-1001"
    assert row.venue == "ACL"
    assert row.year == 2019
    assert atlas.text("P19-1001") == atlas.text(first)


@pytest.mark.parametrize("name", ["paper.md", "2023.acl-long.7.md"])
def test_two_papers_with_one_file_name_are_two(cli, atlas, tmp_path, name):
    write(tmp_path / "in" / "a" / name, paper("Kettles"))
    write(tmp_path / "in" / "b" / name, paper("Teapots"))
    cli("extract", tmp_path / "in")
    papers = atlas.papers().set_index("title")
    assert len(papers) == 2
    assert papers.paper_id["Summaries of Teapots"].startswith("sha256-")
    assert papers.year.isna()["Summaries of Teapots"]


def test_filters_and_limit_choose_sources(cli, atlas, tmp_path):
    for name in ("2022.acl-long.1", "2023.acl-long.1", "2023.inlg-main.1", "2023.acl-long.2"):
        write(tmp_path / "in" / f"{name}.md", paper(name))
    cli("extract", tmp_path / "in", "--venue", "acl", "--year", "2023", "--limit", "1")
    assert atlas.papers()[["venue", "year"]].to_numpy().tolist() == [["ACL", 2023]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["papers/2023.acl-long.1.pdf"], "is not a file"),
        ([], "no papers"),
        ([EXAMPLES / "papers", "--only-uncertain"], "needs --model"),
        ([EXAMPLES / "papers", "--year", "soon"], "not a year"),
        ([EXAMPLES / "papers", "--metadata", "nothing.csv"], "does not exist"),
        ([EXAMPLES / "papers", "--model", "a", "--questions", "colour"], "no question 'colour'"),
    ],
)
def test_wrong_usage_is_exit_2_and_writes_nothing(cli, store, arguments, message):
    result = cli("extract", *arguments)
    assert result.code == 2
    assert message in result.err
    assert not store.exists()


def test_a_second_writer_is_refused(cli, store):
    with Writer(store):
        result = cli("extract", EXAMPLES / "papers")
    assert result.code == 1
    assert "another run is writing" in result.err


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A folder of papers, and the export that an unbroken run gives."""
    folder = tmp_path_factory.mktemp("many")
    for number in range(150):
        write(folder / "in" / f"{number}.md", paper(f"Kettle {number}", more="It boils. " * 500))
    run_cli("extract", folder / "in", "--store", folder / "store")
    yield folder / "in", run_cli("export", "evidence", "--store", folder / "store").out
    shutil.rmtree(folder)


def test_a_stopped_run_keeps_its_work_and_resumes(cli, store, many):
    folder, unbroken = many
    # It commits after every paper, or a fast machine would be done before the first commit.
    script = (
        "from backend.pipeline import workers; from evalatlas.cli import main;"
        "workers._COMMIT_EVERY = 0; main()"
    )
    command = [sys.executable, "-c", script, "extract", folder, "--workers=1", f"--store={store}"]
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        while not (seen := evalatlas.open_store(store, missing_ok=True).status()["read"]):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        errors = process.stderr.read()  # Ends only when the workers have gone too.
    kept = evalatlas.open_store(store).status()["read"]
    assert seen <= kept < 150
    assert "Traceback" not in errors
    assert f"{150 - kept} read, {kept} already done" in cli("extract", folder).out
    assert cli("export", "evidence").out == unbroken


def test_an_id_or_url_downloads_the_paper_once(cli, atlas, site):
    site.responses["/2023.acl-long.7.pdf"] = [(429, b"", {"Retry-After": 0}), (200, PDF)]
    assert cli("extract", "https://aclanthology.org/2023.acl-long.7/").code == 0
    assert cli("extract", "2023.acl-long.7").code == 0
    row = record(atlas, "2023.acl-long.7")
    assert row.venue == "ACL"
    assert row.year == 2023
    assert row.judge_models == ["GPT-4o"]
    assert len(site.requests) == 2


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ((404, b""), "404"),
        ((200, b"<html>Sorry</html>"), "other than a PDF"),
        ((200, PDF[:99], {"Content-Length": len(PDF)}), "could not download"),
    ],
    ids=["missing", "html", "cut"],
)
def test_a_failed_download_is_reported_and_tried_again(cli, atlas, site, response, reason):
    site.responses["/P19-1001.pdf"] = [response]
    assert cli("extract", "P19-1001").code == 1
    assert reason in atlas.status()["failures"][0]["reason"]
    assert atlas.papers().empty
    site.responses["/P19-1001.pdf"] = [(200, PDF)]
    assert cli("extract", "P19-1001").code == 0
    assert atlas.status()["failures"] == []


def test_a_reverted_file_is_current_again_and_plain_text_replaces_nothing(cli, atlas, tmp_path):
    for metric in ("BLEU", "METEOR", "BLEU"):
        cli("extract", write(tmp_path / "draft.md", paper(experiments=f"We report {metric}.")))
        assert atlas.papers().metrics.tolist() == [[metric]]
    untitled = paper(experiments="We report chrF.").replace("#", "").partition("\n")[2]
    cli("extract", write(tmp_path / "draft.txt", untitled))
    assert atlas.papers().metrics.tolist() == [["BLEU"]]


def test_a_supplement_does_not_take_the_papers_id(cli, atlas, tmp_path):
    write(tmp_path / "in" / "P19-1001.appendix.md", paper("Teapots"))
    write(tmp_path / "in" / "P19-1001.md", paper("Kettles"))
    cli("extract", tmp_path / "in")
    assert record(atlas, "P19-1001").title == "Summaries of Kettles"


def test_a_failed_download_is_forgotten_once_the_paper_is_supplied(cli, atlas, site, tmp_path):
    cli("extract", "P19-1001")
    cli("extract", write(tmp_path / "P19-1001.pdf", PDF))
    assert atlas.status()["failures"] == []
