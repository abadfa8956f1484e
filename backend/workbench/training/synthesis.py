"""Training pairs made by damaging clean sentences, after SEScore and SEScore2 (Xu et al.).

Words come from similar sentences, and each edit costs what MQM charges for such an error.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from backend.workbench.error_spans import PENALTIES
from backend.workbench.training.encoder import Encoder

_NEIGHBOURS = 8
_COPIES = 2
_MOST_EDITS = 5
_LONGEST_PHRASE = 4
_DELETIONS = 2
_LONGEST_DELETION = 2
_IDENTICAL_SHARE = 0.1
_PUNCTUATION_PENALTY = -0.1
# An edit is minor if all its words are this common, or its two phrases are this alike.
_COMMON_SHARE = 0.02
_ALIKE = 0.6
_WORD = re.compile(r"\w+(?:['’-]\w+)*|[^\w\s]")
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,.;:!?%)\]])|(?<=[(\[]) ")


class Pair(NamedTuple):
    """A damaged copy of one sentence, with words from its ``neighbour``. Both are places."""

    original: int
    neighbour: int
    damaged: str
    score: float


class Edit(NamedTuple):
    """Puts ``new`` words in place of the ``old`` ones at ``start``."""

    start: int
    old: list[str]
    new: list[str]

    def touches(self, other: "Edit") -> bool:
        ends = (self.start + len(self.old), other.start + len(other.old))
        return self.start <= ends[1] and other.start <= ends[0]


def synthesise(sentences: Sequence[str], encoder: Encoder, seed: int) -> list[Pair]:
    """Damaged copies of each of these distinct sentences, and some undamaged ones."""
    from sklearn.neighbors import NearestNeighbors  # Slow to import.

    chance, words = random.Random(seed), [_WORD.findall(sentence) for sentence in sentences]
    vectors = np.array([own.text for own in encoder.encode(sentences).values()])
    nearest = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(vectors).kneighbors()[1]
    drafts = []
    for place in (place for place in range(len(sentences)) for _ in range(_COPIES)):
        neighbour = int(chance.choice(nearest[place]))
        drafts.append((place, neighbour, _chosen_edits(words[place], words[neighbour], chance)))
    edits = [edit for *_, own in drafts for edit in own]
    prices = iter(_prices(edits, words, encoder))
    pairs = [
        Pair(place, neighbour, _applied(words[place], own), sum(next(prices) for _ in own))
        for place, neighbour, own in drafts
    ]
    identical = chance.sample(range(len(sentences)), round(_IDENTICAL_SHARE * len(sentences)))
    return pairs + [Pair(place, place, sentences[place], 0) for place in identical]


def _chosen_edits(words: list[str], other: list[str], chance: random.Random) -> list[Edit]:
    """One to five edits that do not touch: differences from the other sentence, and deletions."""
    ours, theirs = ([word.lower() for word in side] for side in (words, other))
    candidates = [
        Edit(start, words[start:end][:_LONGEST_PHRASE], other[first:last][:_LONGEST_PHRASE])
        for kind, start, end, first, last in SequenceMatcher(
            None, ours, theirs, False
        ).get_opcodes()
        if kind != "equal"
    ]
    for start in (chance.randrange(len(words)) for _ in range(_DELETIONS)):
        candidates.append(Edit(start, words[start:][: chance.randint(1, _LONGEST_DELETION)], []))
    chance.shuffle(candidates)
    chosen: list[Edit] = []
    for edit in candidates:
        if not any(map(edit.touches, chosen)):
            chosen.append(edit)
    return chosen[: chance.randint(1, _MOST_EDITS)]


def _applied(words: list[str], edits: list[Edit]) -> str:
    words = list(words)
    for start, old, new in sorted(edits, reverse=True):
        words[start : start + len(old)] = new
    return _SPACE_BEFORE_PUNCTUATION.sub("", " ".join(words))


def _prices(edits: list[Edit], sentences: list[list[str]], encoder: Encoder) -> Iterator[float]:
    """Each edit's penalty. The phrases' cosine stands in for the authors' masked language model."""
    counts = Counter(word for own in sentences for word in {word.lower() for word in own})
    replaced = [(" ".join(edit.old), " ".join(edit.new)) for edit in edits]
    encoded = encoder.encode(phrase for pair in replaced if all(pair) for phrase in pair)
    for edit, (old, new) in zip(edits, replaced, strict=True):
        involved = [word.lower() for word in edit.old + edit.new if word[0].isalnum()]
        is_common = all(counts[word] >= _COMMON_SHARE * len(sentences) for word in involved)
        if not involved:
            yield _PUNCTUATION_PENALTY
        elif re.findall(r"\d+", old) != re.findall(r"\d+", new):
            yield PENALTIES["major"]
        elif is_common or (old and new and encoded[old].text @ encoded[new].text >= _ALIKE):
            yield PENALTIES["minor"]
        else:
            yield PENALTIES["major"]
