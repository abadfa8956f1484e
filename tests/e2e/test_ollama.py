"""Runs against a real Ollama and a real llama-server.

The 135M model's answers are noise; the protocol is not.
"""

import json
import os
import re
import shutil
import subprocess

import httpx
import pytest

import evalatlas
from backend.records.view import View
from evalatlas import rubrics
from extraction.readers.base import ServerOptions
from extraction.readers.ensemble import uncertain_questions
from extraction.readers.model import client, response_schema
from extraction.readers.model.client import PromptTooLongError
from extraction.readers.model.ollama_client import OllamaModel
from extraction.readers.model.reader import find_model
from extraction.schema import QUESTIONS
from tests.cli.test_own_questions import QUESTIONS as OWN_QUESTIONS
from tests.cli.test_own_questions import SAID
from tests.servers import free_port, wait_until_up
from tests.support import EXAMPLES, ROOT, eventually, missing_tool, paper, write

MODEL = "smollm2:135m"
TWIN = "twin:135m"
KEY = "test-key"
CACHE = ROOT / ".cache" / "ollama-home"


@pytest.fixture(scope="module")
def host():
    program = shutil.which("ollama")
    if not program:
        missing_tool(
            "Ollama is not installed; get it at https://ollama.com/download or from conda-forge"
        )
    CACHE.mkdir(parents=True, exist_ok=True)
    address = f"127.0.0.1:{free_port()}"
    settings = {"HOME": str(CACHE), "OLLAMA_MODELS": str(CACHE / "models"), "OLLAMA_NO_CLOUD": "1"}
    options = {
        "env": os.environ | settings | {"OLLAMA_HOST": address},
        "stderr": subprocess.DEVNULL,
    }
    with subprocess.Popen([program, "serve"], stdout=subprocess.DEVNULL, **options) as server:
        try:
            wait_until_up(f"http://{address}", server)
            if TWIN not in subprocess.check_output([program, "list"], text=True, **options):
                subprocess.run([program, "create", MODEL, "-f", modelfile()], check=True, **options)
                subprocess.run([program, "cp", MODEL, TWIN], check=True, **options)
            yield f"http://{address}"
        finally:
            server.terminate()


@pytest.fixture
def _short_lists(monkeypatch):
    """This model fills every list, which takes minutes and may outrun its reply."""
    monkeypatch.setattr(response_schema, "_USUAL_MAX_ITEMS", 2)
    monkeypatch.setattr(response_schema, "_MAX_ITEMS", {})
    monkeypatch.setattr(response_schema, "_MAX_MARKS", 2)


def cut_replies_short(monkeypatch):
    """The server then takes each form, without the wait for an answer. The probe keeps its room."""
    probe, room = client.Model.probe, client._REPLY_TOKENS

    def probe_then_cut(model):
        monkeypatch.setattr(client, "_REPLY_TOKENS", room)
        probe(model)
        monkeypatch.setattr(client, "_REPLY_TOKENS", 4)

    monkeypatch.setattr(client.Model, "probe", probe_then_cut)


def modelfile():
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            local_dir=CACHE / "weights",
            allow_patterns=["*.json", "model.safetensors", "merges.txt"],
        )
    except OSError as error:
        missing_tool(f"the test model cannot be downloaded: {error}")
    return write(CACHE / "Modelfile", f"FROM {folder}\n")


def readings(store):
    view = View(store)
    return {
        r.reader: r for r in view.readings(view.snapshot.table("readings")["paper_id"][0].as_py())
    }


@pytest.mark.usefixtures("_short_lists")
def test_a_paper_goes_through_the_model_into_the_store(cli, atlas, host, tmp_path):
    # Braces would raise if Instructor rendered the paper as a template.
    text = (EXAMPLES / "papers" / "hearth.md").read_text().replace("We report", "We {{ report {#")
    command = ("extract", write(tmp_path / "hearth.md", text), "--model", MODEL, "--host", host)
    planned = cli(*command, "--dry-run")
    assert "Calls: 2" in planned.out
    assert atlas.status()["papers"] == 0
    result = cli(*command)
    assert result.code == 0, result.err
    assert atlas.papers()[["status", "reader"]].to_numpy().tolist() == [["read", MODEL]]
    evidence = atlas.evidence()
    assert len(evidence)
    assert all(row.quote in atlas.text(row.paper_id) for row in evidence.itertuples())
    (cost,) = atlas.status()["readers"]
    assert min(cost["output_tokens"], cost["seconds"]) > 0
    assert "0 read, 1 already done" in cli(*command).out
    assert "Calls: 0" in cli(*command, "--dry-run").out


def test_the_server_takes_the_longest_lists_at_the_estimated_cost(cli, atlas, host, monkeypatch):
    cut_replies_short(monkeypatch)
    command = ("extract", EXAMPLES / "papers" / "hearth.md", "--model", MODEL, "--host", host)
    command += ("--questions", "is_nlg,uses_human_eval")
    planned = cli(*command, "--dry-run")
    assert "the answer broke off" in cli(*command).err
    estimate = int(re.search(r"Prompt tokens: about ([\d,]+)", planned.out)[1].replace(",", ""))
    assert atlas.status()["readers"][0]["prompt_tokens"] == pytest.approx(estimate, rel=0.25)
    assert "the answer broke off" in cli(*command[:-1], "validates_judge").err


@pytest.mark.usefixtures("_short_lists")
def test_two_models_vote_and_a_verifier_checks_the_whole_paper(cli, atlas, host, store):
    command = ("extract", EXAMPLES / "papers" / "orchard.txt", "--host", host, "--context", "full")
    command += (
        "--model",
        MODEL,
        "--model",
        TWIN,
        "--verifier",
        MODEL,
        "--questions",
        "uses_metrics",
    )
    assert cli(*command).code == 0
    stored = readings(store)
    assert set(stored) == {MODEL, TWIN, "vote", "verified"}
    assert stored["verified"].changes[0].before == stored["vote"].answer("uses_metrics").value
    assert atlas.papers()[["status", "reader"]].to_numpy().tolist() == [["partial", "verified"]]
    assert "1 already done" in cli(*command).out


@pytest.mark.slow
@pytest.mark.usefixtures("_short_lists")
def test_the_cascade_asks_only_what_is_uncertain(cli, host, store, tmp_path):
    file = write(
        tmp_path / "a.md", paper(experiments="We look at the accuracy. Users checked some.")
    )
    assert cli("extract", file, "--model", MODEL, "--host", host, "--only-uncertain").code == 0
    stored = readings(store)
    unsure = uncertain_questions(stored["builtin"], tuple(QUESTIONS))
    assert 0 < len(unsure) < len(QUESTIONS)
    assert tuple(answer.question for answer in stored[MODEL].answers) == unsure


def test_a_missing_model_stops_at_once_with_the_fix(cli, host, store):
    result = cli("extract", EXAMPLES / "papers", "--model", "absent:1b", "--host", host)
    assert result.code == 1
    assert "`ollama pull absent:1b`" in result.err
    assert not store.exists()


def test_the_server_refuses_a_long_prompt_instead_of_cutting_it(host):
    model = OllamaModel.find(MODEL, ServerOptions((host,)), 2048)
    with pytest.raises(PromptTooLongError):
        model.chat([{"role": "user", "content": "kettle and teapot " * 2000}], {"type": "object"})


@pytest.mark.slow
@pytest.mark.usefixtures("_short_lists")
def test_the_server_takes_each_kind_of_custom_question(cli, atlas, host, tmp_path):
    files = (
        write(tmp_path / "a.md", paper(experiments=SAID)),
        write(tmp_path / "q.toml", OWN_QUESTIONS),
    )
    result = cli("extract", files[0], "--questions", files[1], "--model", MODEL, "--host", host)
    assert result.code == 0, result.err
    assert cli("questions").out.count("1 of 1 answered") == 4
    evidence = atlas.evidence().query("reader == @MODEL")
    assert len(evidence)
    assert all(row.quote in atlas.text(row.paper_id) for row in evidence.itertuples())


def test_the_server_takes_the_form_of_a_rescaled_score(cli, host):
    options = ("--example", "--model", MODEL, "--host", host, "--format=jsonl", "--limit=1")
    rescaled = [json.loads(line) for line in cli("rescale", *options).out.splitlines()]
    assert [(row["ebr_source"], 0 <= row["ebr_score"] <= 100) for row in rescaled] == [
        ("model", True)
    ] * 3


def test_the_server_takes_the_judges_form(cli, host, tmp_path):
    table = write(tmp_path / "a.csv", "item_id,output,reference\n1,A {{ dog,A cat\n")
    row = json.loads(cli("judge", table, "--model", MODEL, "--host", host, "--format=jsonl").out)
    assert -25 <= row["metric_judge_raw"] <= row["metric_judge"] <= 0


@pytest.fixture(scope="module")
def api_base(host, tmp_path_factory):
    """A llama-server that needs a key, with the model file that Ollama has made."""
    program = shutil.which("llama-server")
    if not program:
        missing_tool("llama-server is not installed; it is in conda-forge's llama.cpp")
    shown = httpx.post(f"{host}/api/show", json={"model": MODEL}, trust_env=False).json()
    # A build for any processor is very slow at 16-bit floats.
    weights = tmp_path_factory.mktemp("llama") / "model.gguf"
    source = re.search(r"(?m)^FROM (.+)", shown["modelfile"])[1]
    subprocess.run(["llama-quantize", source, weights, "q8_0"], check=True, capture_output=True)
    port = str(free_port())
    command = [program, "-m", weights, "--alias", MODEL, "--port", port, "--api-key", KEY]
    command += ["--ctx-size", "8192", "--parallel", "2", "--offline"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: wait_until_up(f"http://127.0.0.1:{port}/health", server).is_success)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


@pytest.mark.slow
def test_llama_server_reads_resumes_and_is_auditioned(cli, atlas, examples, api_base, monkeypatch):
    model = ("--model", MODEL, "--api-base", api_base)
    command = ("extract", EXAMPLES / "papers" / "hearth.md", *model, "--questions", "paper_type")
    refused = cli(*command)
    assert "401 Unauthorized" in refused.err
    assert "Set EVALATLAS_API_KEY" in refused.err
    monkeypatch.setenv("EVALATLAS_API_KEY", KEY)
    result = cli(*command)
    assert result.code == 0, result.err
    assert f"The text is sent to {MODEL} at {api_base}" in result.err
    evidence = atlas.evidence(reader=MODEL)
    assert MODEL in set(evidence.reader)
    assert all(row.quote in atlas.text(row.paper_id) for row in evidence.itertuples())
    assert "0 read, 1 already done" in cli(*command).out

    cut_replies_short(monkeypatch)
    labels = atlas.papers(reader="builtin")[["paper_id", "is_nlg", "uses_llm_judge"]]
    assert atlas.audition(MODEL, labels, api_base=api_base, limit=5).won == {}
    assert set(atlas.papers().reader) == {"builtin"}
    failures = evalatlas.open_store(atlas.directory / "auditions").status()["failures"]
    assert ["broke off" in failure["reason"] for failure in failures] == [True] * 5


def test_llama_server_refuses_a_long_prompt(api_base, monkeypatch):
    monkeypatch.setenv("EVALATLAS_API_KEY", KEY)
    model = find_model(MODEL, ServerOptions(api_base=api_base))
    with pytest.raises(PromptTooLongError):
        model.chat([{"role": "user", "content": "kettle and teapot " * 3000}], {"type": "object"})


RUBRIC = """
[criteria.polite]
definition = "Is it polite?"
answer = "yes/no"
[criteria.clear]
definition = "How clear is the sentence?"
unit = "sentence"
answer = "scale"
scale = [-1, 1]
[criteria.better]
definition = "Which is better?"
unit = "pair"
answer = "labels"
"""
OUTPUTS = "item_id,system,output\n1,a,Thank you.\n1,b,Go {{ away.\n"


def judged_by_rubric(cli, tmp_path, *server):
    files = write(tmp_path / "a.csv", OUTPUTS), "--rubric", write(tmp_path / "r.toml", RUBRIC)
    result = cli("judge", *files, "--model", MODEL, *server, "--format=jsonl")
    assert result.code == 0, result.err
    rows = [json.loads(line) for line in result.out.splitlines()]
    assert sum(row["metric_judge_better"] for row in rows) == 1
    assert {row["metric_judge_clear"] for row in rows} <= {-1, 0, 1}
    return rows


def test_the_server_takes_a_rubrics_forms_and_gives_probabilities(cli, host, tmp_path):
    rows = judged_by_rubric(cli, tmp_path, "--host", host)
    assert len({row["judge_polite_log_odds"] for row in rows}) == 2


@pytest.mark.slow
def test_llama_server_gives_probabilities(cli, api_base, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALATLAS_API_KEY", KEY)
    rows = judged_by_rubric(cli, tmp_path, "--api-base", api_base)
    assert len({row["judge_polite_log_odds"] for row in rows}) == 2


@pytest.mark.slow
@pytest.mark.parametrize("preset", rubrics.PRESETS)
def test_the_server_takes_each_presets_forms(cli, host, preset, monkeypatch):
    cut_replies_short(monkeypatch)
    last = [*rubrics.load(preset).criteria][-1]
    options = ("--example", "--rubric", preset, "--criterion", last, "--limit=1")
    result = cli("judge", *options, "--model", MODEL, "--host", host)
    assert "the answer broke off" in result.err


@pytest.mark.slow
def test_the_server_takes_the_forms_of_a_revision(cli, host, monkeypatch):
    cut_replies_short(monkeypatch)
    options = ("--example", "--rubric=resort", "--criterion=values", "--limit=1", "--host", host)
    for more in ((), ("--appraise",)):
        assert "the answer broke off" in cli("revise", *options, *more, "--model", MODEL).err
