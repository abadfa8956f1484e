"""A model's accuracy and time beside the builtin reader's, on a seeded sample of labelled papers.

Run as ``python -m benchmarks.model_accuracy MODEL [PAPERS]`` on an idle machine with an Ollama
server. An interrupted run resumes.
"""

import random
import sys
import time

import evalatlas
from backend.exchange.exports import FORMATS
from backend.sources.tables import parse_json
from evalatlas.cli.extract import run_and_report
from extraction.readers.builtin.analysis import analyse
from extraction.readers.builtin.reader import answer_all
from training import reference
from training.examples import load_examples
from training.scoring import record_of, reference_table
from training.train import Training

_PAPERS = 20


def _sample(size: int) -> list[str]:
    """A third use a judge: too few do for a plain sample to say anything about that question."""
    rows, chance = reference.label_rows("study.csv"), random.Random(0)
    judged, others = (
        [r["paper_id"] for r in rows if r["uses_llm_judge"] == v] for v in ("yes", "no")
    )
    return sorted(chance.sample(judged, size // 3) + chance.sample(others, size - size // 3))


def _model(model: str, ids: list[str]) -> None:
    size = len(ids)
    paths = (p for name in reference.FORMATS for p in reference.corpus_folder(name).iterdir())
    files = sorted(str(path) for path in paths if reference.paper_id(path) in ids)
    store = reference.CACHE / f"model-accuracy-{size}"
    atlas = evalatlas.open_store(store, missing_ok=True)
    run_and_report(lambda progress: atlas.extract(files, models=model, progress=progress))
    lines = FORMATS["jsonl"].write(atlas.papers(reader=model)).decode().splitlines()
    records = {row["paper_id"]: row for row in (parse_json(line, "the export") for line in lines)}
    cost = next(row for row in atlas.status()["readers"] if row["reader"] == model)
    print(
        f"{model}: {cost['seconds'] / size:.1f} s, {cost['prompt_tokens'] / size:.0f} prompt and"
        f" {cost['output_tokens'] / size:.0f} answer tokens a paper",
        *reference_table(records, "study.csv"),
        sep="\n",
        flush=True,
    )


def _builtin(ids: list[str]) -> None:
    size = len(ids)
    weights = Training([e for e in load_examples() if e.paper_id not in ids]).run().weights[-1]
    documents = reference.documents(ids)
    started = time.perf_counter()
    answers = {name: answer_all(analyse(d, weights)) for name, d in documents.items()}
    print(
        f"builtin, trained without these papers: {(time.perf_counter() - started) / size:.3f} s a"
        " paper"
    )
    print(
        *reference_table({name: record_of(a) for name, a in answers.items()}, "study.csv"), sep="\n"
    )


if __name__ == "__main__":
    sample = _sample(int(sys.argv[2]) if len(sys.argv) > 2 else _PAPERS)
    _model(sys.argv[1], sample)
    _builtin(sample)
