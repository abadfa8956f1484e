"""Two probes of whether a model tells labelled texts apart (Sheffield et al. 2025).

The first has it label each text. The second asks whether two texts are alike, and names no label.
"""

import random
from collections.abc import Iterator
from itertools import combinations_with_replacement, islice, zip_longest

import numpy as np
import pandas as pd
from scipy import stats

from backend.analysis.statistics import Array, pair_bootstrap
from backend.workbench.outcome import Part, format_estimate, format_number, format_p
from backend.workbench.rubrics import rubric as rubrics
from backend.workbench.rubrics.rubric import MAX_LABELS, Rubric
from backend.workbench.rubrics.units import PAIR_COLUMNS, headings
from backend.workbench.table import HUMAN, PAIR_ITEMS, PAIR_LABELS, Table, from_frame, label_of
from extraction.errors import UsageError

_ROUNDS = 1000


def fitted_to(table: Table, rubric: Rubric, notes: list[str]) -> Rubric:
    """The rubric with the table's own labels, where its column ``labelled_by`` has other ones."""
    open_to = [n for n, c in rubric.criteria.items() if c.answer == "labels" and c.unit != "pair"]
    if not (rubric.labelled_by and open_to):
        return rubric
    if not all(rubric.criteria[name].labels for name in open_to):
        table.require(rubric.labelled_by)
    written = _labels(table, rubric).dropna().drop_duplicates()
    fields = rubric.model_dump(exclude_defaults=True)
    for name in open_to:
        known = {label_of(label): words for label, words in rubric.criteria[name].labels.items()}
        if not set(map(label_of, written)) <= known.keys():
            labels = {label: known.get(label_of(label), "") for label in sorted(written)}
            fields["criteria"][name] |= {"labels": labels, "scores": {}}
            notes.append(f"The labels of {name} are those in {rubric.labelled_by}.")
    return rubrics.make(fields, f"{rubric.name} with the labels of {table.name}").signed_as(rubric)


def _labels(table: Table, rubric: Rubric) -> pd.Series:
    """Each row's true label, as the first row that has it spells it."""
    if rubric.labelled_by not in table:
        return pd.Series(np.nan, table.cells.index, dtype="str")
    plain = table.labels(rubric.labelled_by)
    if plain.nunique() > MAX_LABELS:
        raise UsageError(f"{rubric.labelled_by} has over {MAX_LABELS} different labels")
    return table.cells[rubric.labelled_by].groupby(plain).transform("first")


def as_pairs(table: Table, rubric: Rubric, most: int, seed: int) -> Table:
    """A table of pairs of any two texts, drawn evenly over the pairs of labels.

    For a question of yes or no, the truth is whether the two have the same label.
    """
    table.require("output")
    shown = [column for column in headings(rubric) if column in table and column != "output"]
    texts = pd.DataFrame({column: table.texts(column) for column in ("item_id", "output", *shown)})
    texts["label"] = _labels(table, rubric)
    has_labels = texts["label"].notna().any()
    texts = texts[(texts["output"] != "") & (texts["label"].notna() | ~has_labels)]
    texts = texts.fillna("").drop_duplicates([*shown, "output"])
    if texts["item_id"].duplicated().any():
        texts["item_id"] += "/" + texts.index.astype(str)
    chance, cells = random.Random(seed), []
    # Two texts are compared only under the same context, such as the word that they share.
    for _, alike in texts.groupby(shown or np.zeros(len(texts))):
        classes = [list(rows.index) for _, rows in alike.groupby("label")]
        cells += [_drawn(*two, chance) for two in combinations_with_replacement(classes, 2)]
    chance.shuffle(cells)
    drawn = sorted(islice(filter(None, (p for turn in zip_longest(*cells) for p in turn)), most))
    if not drawn:
        raise UsageError(f"{table.name} has no two different texts to compare")
    a, b = (texts.loc[list(rows)].reset_index(drop=True) for rows in zip(*drawn, strict=True))
    pairs = pd.DataFrame({"item_id": a["item_id"] + " + " + b["item_id"], **a[shown]})
    for names, column in (
        (PAIR_ITEMS, "item_id"),
        (PAIR_COLUMNS, "output"),
        (PAIR_LABELS, "label"),
    ):
        if column != "label" or has_labels:
            pairs[names[0]], pairs[names[1]] = a[column], b[column]
    for name, criterion in rubric.criteria.items():
        if has_labels and criterion.answer == "yes/no":
            pairs[HUMAN + name] = (a["label"] == b["label"]).astype(int)
    return from_frame(table.name, pairs)


def _drawn(first: list[int], second: list[int], chance: random.Random) -> Iterator[tuple[int, int]]:
    """Every pair of a row of each list, in random order. No row is paired with itself."""
    total = len(first) * (len(first) - 1) // 2 if first is second else len(first) * len(second)
    seen: set[tuple[int, int]] = set()
    while len(seen) < total:
        a, b = sorted((chance.choice(first), chance.choice(second)))
        if a != b and (a, b) not in seen:
            seen.add((a, b))
            yield a, b


def matrix(pairs: pd.DataFrame, stem: str) -> pd.DataFrame | None:
    """Each answered pair of labelled texts with its ``score``, if such pairs have numbers.

    The score is the log odds of yes, scaled to lie from 0 to 1, or else the share of yes.
    """
    if not {*PAIR_ITEMS, *PAIR_LABELS} <= set(pairs) or pairs[f"metric_{stem}"].dtype.kind == "O":
        return None
    pairs = pairs[pairs[f"metric_{stem}"].notna()].drop_duplicates(PAIR_ITEMS)
    score, odds = pairs[f"metric_{stem}"].astype(float), pairs.get(f"{stem}_log_odds")
    has_odds = odds is not None and odds.notna().all() and odds.nunique() > 1
    if has_odds:
        score = (odds - odds.min()) / (odds.max() - odds.min())
    found = (
        pairs[[*PAIR_ITEMS, *PAIR_LABELS]]
        .astype("str")
        .assign(score=score.astype(float), is_odds=has_odds)
    )
    return found if len(found) else None


def by_label(pairs: pd.DataFrame) -> pd.DataFrame:
    """The mean score and the number ``n`` of pairs, for every two labels in both orders."""
    differing = pairs[pairs["label_a"] != pairs["label_b"]]
    mirrored = differing.rename(columns=dict(zip(PAIR_LABELS, PAIR_LABELS[::-1], strict=True)))
    scores = pd.concat([pairs, mirrored]).groupby(PAIR_LABELS)["score"]
    return scores.agg(score="mean", n="size").reset_index()


def separation(pairs: pd.DataFrame, rubric: Rubric, name: str, seed: int) -> Iterator[Part]:
    """How well the scores tell pairs of one label from pairs of two."""
    is_control = (
        pairs[PAIR_LABELS].map(label_of).isin([*map(label_of, rubric.controls)]).any(axis=1)
    )
    subsets = {
        "All": pairs,
        **({"Without the controls": pairs[~is_control]} if is_control.any() else {}),
    }
    rows = [{"Labels": title, **_separation(subset, seed)} for title, subset in subsets.items()]
    score = (
        "A pair's score is log P(yes) − log P(no), scaled to lie from 0 to 1."
        if pairs["is_odds"].all()
        else "A pair's score is its answer, which is coarser than the probabilities that some"
        " servers give."
    )
    text = (
        f"{score} AUC is how often a pair with one label outscores a pair with two, and 0.5 is"
        " chance. Pairs share texts, so the interval resamples texts and the test permutes their"
        " labels."
    )
    yield Part(
        f"Same or different, by the answers to “{name}”", text, pd.DataFrame(rows).fillna("–")
    )
    means = by_label(pairs).pivot(index="label_a", columns="label_b", values="score")
    table = means.map(format_number, decimals=2).rename_axis("Label").reset_index()
    yield Part("Mean score of each two labels", table=table)


def _separation(pairs: pd.DataFrame, seed: int) -> dict[str, str]:
    scores, is_same = pairs["score"].to_numpy(), (pairs["label_a"] == pairs["label_b"]).to_numpy()
    counts = {"Same": f"{is_same.sum():,}", "Different": f"{(~is_same).sum():,}"}
    if min(is_same.sum(), (~is_same).sum()) < 2:
        return counts
    texts, names = pd.factorize(pairs[PAIR_ITEMS].to_numpy().ravel())
    labels = np.zeros(len(names), int)
    labels[texts] = pd.factorize(pairs[PAIR_LABELS].to_numpy().ravel())[0]
    a, b = texts.reshape(-1, 2).T
    draws = pair_bootstrap(
        lambda rows: {"AUC": _auc(scores[rows], is_same[rows])}, pairs[PAIR_ITEMS], _ROUNDS, seed
    )
    chance = np.random.default_rng(seed)
    shuffles = (chance.permutation(labels) for _ in range(_ROUNDS))
    permuted = [_auc(scores, shuffled[a] == shuffled[b]) for shuffled in shuffles]
    auc, null = _auc(scores, is_same), pd.Series(permuted).dropna()
    low, high = draws["AUC"].quantile([0.025, 0.975])
    same, different = scores[is_same], scores[~is_same]
    spread = np.sqrt(
        (same.var() * len(same) + different.var() * len(different)) / (len(scores) - 2)
    )
    return counts | {
        "AUC": format_estimate(auc, low, high, 2),
        "Cohen's d": format_number(
            (same.mean() - different.mean()) / spread if spread else np.nan, 2
        ),
        "Permutation test": format_p(((null >= auc).sum() + 1) / (len(null) + 1)),
    }


def _auc(scores: Array, is_same: Array) -> float:
    if is_same.all() or not is_same.any():
        return np.nan
    wins = stats.mannwhitneyu(scores[is_same], scores[~is_same], method="asymptotic").statistic
    return float(wins / is_same.sum() / (~is_same).sum())


def prepared(
    table: Table, rubric: Rubric, limit: int | None, seed: int, notes: list[str]
) -> tuple[Table, Rubric]:
    """The rows to ask about, and the rubric to ask. For drawn pairs, ``limit`` counts pairs."""
    if rubric.pairs == "any" and PAIR_COLUMNS[1] not in table:
        return as_pairs(table, rubric, limit or rubric.max_pairs, seed), rubric
    return table.sample(limit, seed), fitted_to(table, rubric, notes)
