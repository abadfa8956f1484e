"""The flags of ``evalatlas check`` against 30 model-labelled papers.

Run as ``python -m benchmarks.flag_precision [test|development]``.
"""

import json
import sys

import pandas as pd

from backend.analysis.shares import with_share
from backend.checks.rules import examine
from backend.pipeline.tasks import load_file
from training.reference import ROOT, corpus_folder


def main(split: str = "test") -> None:
    files = {p.stem: p for name in ("markdown", "pdf") for p in corpus_folder(name).iterdir()}
    rows = []
    for line in (ROOT / "training" / "labels" / "flags.jsonl").read_text().splitlines():
        label = json.loads(line)
        if label["split"] != split:
            continue
        findings = examine(load_file(files[label["paper_id"]])).findings
        raised = {finding.name: finding.is_sure for finding in findings if finding.is_flag}
        for flag in {*raised, *label["true"]}:
            is_true = flag in label["true"]
            rows.append(
                (flag, flag in raised, flag in raised and is_true, is_true, raised.get(flag))
            )
    table = pd.DataFrame(rows, columns=["flag", "n", "n_yes", "true", "sure"])
    counts = table.groupby("flag")[["n", "n_yes", "true"]].sum()
    counts.loc["all"] = counts.sum()
    counts.loc["all but the doubtful"] = table[table["sure"].eq(True)][counts.columns].sum()
    counts.loc["all but the doubtful", "true"] = counts.loc["all", "true"]
    names = {"n": "raised", "n_yes": "right", "share": "precision"}
    print(with_share(counts).rename(columns=names).round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
