"""Random extracts, imports, edits, undos and kills, checked against a simple model of the store.

EVALATLAS_KILLS sets the number of kills.
"""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field

import evalatlas
from tests.support import paper, write

KILLS = int(os.environ.get("EVALATLAS_KILLS", "25"))
KILLS_PER_STORE = 25
METRICS = ["BLEU", "ROUGE", "METEOR", "BERTScore", "chrF"]

# Forks for each call that it is sent, since a start-up would take longer than the call. The fork
# dies some time after its n-th use of the store's files. SIGALRM ends it as SIGKILL would. If it
# lives, its exit status is its number of uses, which is above the 1 of an exception.
VICTIM = """
import json, multiprocessing, operator, os, signal, sys
import backend.pipeline.preloaded, evalatlas.atlas
from backend.pipeline import workers
workers._COMMIT_EVERY = 0
workers._context = lambda: multiprocessing.get_context("fork")
for line in sys.stdin:
    store, method, arguments, uses, delay = json.loads(line)
    if not (child := os.fork()):
        atlas, own = evalatlas.open_store(store, missing_ok=True), os.getpid()
        used = 0
        def count(event, details):
            global used
            is_use = event in ("open", "os.rename", "os.remove", "sqlite3.connect")
            if is_use and os.getpid() == own and str(details[0]).startswith(store):
                used += 1
                if used == uses:
                    signal.setitimer(signal.ITIMER_REAL, delay)
        sys.addaudithook(count)
        operator.attrgetter(method)(atlas)(*arguments)
        os._exit(min(used, 255))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@dataclass
class Model:
    """Each paper's metrics as they were read, and the edits that hold, oldest first."""

    read: dict = field(default_factory=dict)
    edits: list = field(default_factory=list)

    def name(self, metric):
        for kind, sources, target in self.edits:
            if kind == "merge" and metric in sources:
                metric = target
        return metric

    def records(self):
        metrics = deepcopy(self.read)
        for kind, subject, items in self.edits:
            if kind == "set":
                metrics[subject] = set(items)
        return {paper_id: {self.name(m) for m in own} for paper_id, own in metrics.items()}

    def terms(self):
        return sorted(set().union(*self.records().values()))

    def plus(self, read=(), edit=None):
        return Model(self.read | dict(read), self.edits + ([edit] if edit else []))


class Calls:
    """Each method draws a call. It returns the call, and the models that it passes through."""

    def __init__(self, chance, folder):
        self.chance, self.folder, self.count = chance, folder, 0

    def _papers(self):
        for _ in range(self.chance.randint(1, 3)):
            self.count += 1
            yield f"P19-{1000 + self.count}", set(self.chance.sample(METRICS, 2))

    def _unmerged(self, model):
        return [metric for metric in METRICS if model.name(metric) == metric]

    def extract(self, model, _):
        files, models = [], [model]
        for paper_id, metrics in self._papers():
            text = paper(paper_id, f"We report {' and '.join(sorted(metrics))} on the test set.")
            files.append(str(write(self.folder / f"{paper_id}.md", text)))
            models.append(models[-1].plus({paper_id: metrics}))
        return "extract", files, models[1:]

    def import_results(self, model, _):
        papers = dict(self._papers())
        rows = [
            json.dumps({"paper_id": paper_id, "uses_metrics": True, "metrics": sorted(metrics)})
            for paper_id, metrics in papers.items()
        ]
        file = write(self.folder / f"{self.count}.jsonl", "\n".join(rows))
        return "import_results", [str(file)], [model.plus(papers)]

    def correct(self, model, _):
        if not model.read or len(self._unmerged(model)) < 2:
            return None
        paper_id = self.chance.choice(sorted(model.read))
        metrics = self.chance.sample(self._unmerged(model), 2)
        after = model.plus(edit=("set", paper_id, metrics))
        if after.records() == model.records():
            return None
        return "correct", [paper_id, "metrics", metrics], [after]

    def merge(self, model, _):
        if len(model.terms()) < 2:
            return None
        self.count += 1
        sources, target = self.chance.sample(model.terms(), 2), f"Merged {self.count}"
        after = model.plus(edit=("merge", sources, target))
        return "vocabulary.merge", ["metrics", sources, target], [after]

    def undo(self, model, atlas):
        if not model.edits:
            return None
        place = self.chance.randrange(len(model.edits))
        after = Model(model.read, model.edits[:place] + model.edits[place + 1 :])
        return "undo", [edits_in_force(atlas)[place]], [after]


def edits_in_force(atlas):
    log = atlas.corrections()
    return list(log[(log.op != "undo") & ~log.id.isin(log.value)].id)


def is_like(store, model):
    atlas = evalatlas.open_store(store, missing_ok=True)
    papers = atlas.papers()
    records = dict(zip(papers.paper_id, map(set, papers.metrics), strict=True))
    return records == model.records() and len(edits_in_force(atlas)) == len(model.edits)


def live_a_life(folder, seed, kills, victim, outcomes):
    chance, store, model = random.Random(seed), folder / "store", Model()
    calls, atlas = Calls(chance, folder), evalatlas.open_store(store, missing_ok=True)
    kinds = [calls.extract, calls.import_results, calls.correct, calls.merge, calls.undo]
    totals = {}
    while kills:
        if not (drawn := chance.choice(kinds)(model, atlas)):
            continue
        method, arguments, steps = drawn
        total = totals.get(method, 0)  # Writes come last, so half of the kills aim there.
        uses = chance.choice([total, chance.randint(min(total, 1), total)])
        fate = [uses, 10 ** chance.uniform(-4.5, -2)]
        print(json.dumps([str(store), method, arguments, *fate]), file=victim.stdin, flush=True)
        code = int(victim.stdout.readline())
        assert code not in (0, 1), (seed, drawn)
        is_killed = code < 0
        if not is_killed:
            totals[method] = code
        possible = [model, *steps] if is_killed else steps[-1:]
        found = [state for state in possible if is_like(store, state)]
        assert found, (seed, drawn, atlas.papers()[["paper_id", "metrics"]])
        if is_killed:
            kills -= 1
            done = "all" if found[0] is steps[-1] else "none" if found[0] is model else "some"
            outcomes[method, done] += 1
        model = found[0]
        if is_killed and method == "extract":
            assert not atlas.extract(*arguments).failures
            model = steps[-1]
            assert is_like(store, model), (seed, drawn)
    # The Atlas that was open all along sees what a new one does.
    assert atlas.papers().equals(evalatlas.open_store(store).papers())


def test_a_killed_call_is_stored_whole_or_not_at_all(tmp_path):
    outcomes = Counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", VICTIM], **pipes) as victim:
        for seed, done in enumerate(range(0, KILLS, KILLS_PER_STORE)):
            kills = min(KILLS_PER_STORE, KILLS - done)
            live_a_life(tmp_path / str(seed), seed, kills, victim, outcomes)
    print(*sorted(outcomes.items()), sep="\n")
    assert outcomes.total() == KILLS
