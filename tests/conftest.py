import gc
import os
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

import evalatlas
from extraction.readers.model.address import API_KEYS, OLLAMA_KEYS
from scripts.typeset import typeset
from tests.servers import FakeOllama, Site, serving
from tests.support import EXAMPLES, ROOT, missing_tool, paper, run_cli

pytest_plugins = ["tests.browser", "tests.latex"]
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # As the command does.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks each test with what its fixtures need from outside Python."""
    needs = {"browser": "browser", "shared": "corpus", "host": "ollama", "compiled": "latex"}
    needs["encoder"] = "encoder"
    for item in items:
        for fixture in needs.keys() & set(item.fixturenames):
            item.add_marker(needs[fixture])


@pytest.fixture(scope="session", autouse=True)
def _no_outside_world(tmp_path_factory):
    """Every default address points at a loopback port that we hold and never answer on."""
    with socket.socket() as held, pytest.MonkeyPatch.context() as patch:
        held.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{held.getsockname()[1]}"
        for name in ("ANTHOLOGY", "ARXIV", "STUDY"):
            patch.setenv(f"EVALATLAS_{name}_URL", nowhere)
        patch.setenv("OLLAMA_HOST", nowhere)
        for name in ("EVALATLAS_ANTHOLOGY_XML_URL", *OLLAMA_KEYS, *API_KEYS):
            patch.delenv(name, raising=False)
        patch.setenv("EVALATLAS_STORE", str(tmp_path_factory.mktemp("default") / "store"))
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("EVALATLAS_SHARED", ROOT.parent / "shared"))
    if not (folder / "corpus").is_dir():
        missing_tool("the reference corpus is absent; set EVALATLAS_SHARED to its folder")
    return folder


@pytest.fixture(scope="session")
def encoder():
    """The default encoder, downloaded if need be."""
    from backend.workbench.training.encoder import Encoder, default_encoder

    try:
        return Encoder(default_encoder())
    except evalatlas.AtlasError as error:
        missing_tool(str(error))


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def cli(store):
    """Runs a command on this test's store."""
    return lambda *arguments: run_cli(*arguments, "--store", store)


@pytest.fixture
def atlas(store):
    return evalatlas.open_store(store, missing_ok=True)


@pytest.fixture(scope="session")
def _examples_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples") / "store"
    metadata = EXAMPLES / "metadata.csv"
    result = run_cli("extract", EXAMPLES / "papers", "--metadata", metadata, "--store", directory)
    assert result.code == 0, result.err
    return directory


@pytest.fixture
def examples(_examples_store, store):
    """Fills this test's store with the six examples, and gives their ids by first title word."""
    shutil.copytree(_examples_store, store, dirs_exist_ok=True)
    papers = evalatlas.open_store(store).papers()
    return {t.split()[0].strip(":"): p for t, p in zip(papers.title, papers.paper_id, strict=True)}


@pytest.fixture
def site(monkeypatch):
    """A loopback stand-in for the Anthology, arXiv and the study's site."""
    site = Site()
    with serving(site.respond) as url:
        site.url = url
        monkeypatch.setenv("EVALATLAS_ANTHOLOGY_URL", url)
        monkeypatch.setenv("EVALATLAS_ARXIV_URL", url)
        monkeypatch.setenv("EVALATLAS_STUDY_URL", f"{url}/corpus.json")
        yield site


@pytest.fixture
def another_ollama():
    """Starts one more each time it is called."""
    with ExitStack() as stack:

        def start():
            server = FakeOllama()
            server.url = stack.enter_context(serving(server.respond))
            return server

        yield start


@pytest.fixture
def faulty_ollama(monkeypatch, another_ollama):
    server = another_ollama()
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    return server


@pytest.fixture(scope="session")
def pdfs():
    """Twelve short papers that differ."""
    return [typeset(paper(f"Kettle {number}").replace("#", "")) for number in range(12)]
