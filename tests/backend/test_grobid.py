"""--grobid, against a loopback server that answers with TEI."""

from types import SimpleNamespace

import pytest

from backend.sources import http
from backend.sources import http as grobid_module
from extraction import errors
from tests.servers import serving
from tests.support import paper, record, write

TEI = b"""<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt>
<title>Summaries of Kettle 0</title></titleStmt></fileDesc><profileDesc><abstract><p>We study
abstractive summarization of news. Our model generates summaries.</p></abstract></profileDesc>
</teiHeader><text><body><div><head n="3">Experiments</head>
<p><s coords="4,1,1,1,1">We report BLEU and METEOR on the
test set.</s></p></div></body></text></TEI>"""


@pytest.fixture
def grobid():
    server = SimpleNamespace(answer=(200, TEI), sent=[])

    def respond(path, body):
        if path == "/api/isalive":
            return 200, b"true"
        server.sent.append(body)
        return server.answer

    with serving(respond) as server.url:
        yield server


def test_a_stored_download_is_converted_once_and_keeps_its_id(
    cli, atlas, site, grobid, pdfs, tmp_path
):
    site.publish("2030.inlg", {"main": pdfs[:1]})
    cli("extract", "2030.inlg-main")
    markdown = write(tmp_path / "other.md", paper("Teapots"))
    assert "2 read" in cli("extract", "2030.inlg-main", markdown, "--grobid", grobid.url).out
    assert record(atlas, "2030.inlg-main.1").metrics == ["BLEU", "METEOR"]
    assert atlas.evidence().query("value == 'METEOR'").page.tolist() == [4]
    for options in (["--grobid", grobid.url], []):
        assert "1 already done" in cli("extract", "2030.inlg-main", *options).out
    assert [pdfs[0] in body for body in grobid.sent] == [True]
    assert len(site.pdf_requests()) == 1


def test_a_pdf_that_grobid_refuses_fails_alone_and_can_be_read_without_it(
    cli, grobid, pdfs, tmp_path
):
    file, grobid.answer = write(tmp_path / "a.pdf", pdfs[0]), (500, b"[BAD_INPUT_DATA]")
    result = cli("extract", file, "--grobid", grobid.url)
    assert result.code == 1
    assert "GROBID answered 500: [BAD_INPUT_DATA]" in result.err
    assert "1 read" in cli("extract", file).out


def test_a_missing_or_busy_grobid_fails_no_paper(
    cli, grobid, pdfs, site, store, tmp_path, monkeypatch
):
    result = cli("extract", write(tmp_path / "a.pdf", pdfs[0]), "--grobid", site.url)
    assert result.code == 1
    assert "no GROBID server" in result.err
    assert not store.exists()
    monkeypatch.setattr(grobid_module, "_BACK_OFF", 0)
    grobid.answer = (503, b"")
    with pytest.raises(errors.ReaderUnavailableError, match="stays busy"):
        http.Grobid.at(grobid.url).convert(pdfs[0])
    assert len(grobid.sent) == 5
