"""The term that each spelling stands for: by the vocabulary, then by the user's edits of terms."""

from collections import Counter, defaultdict

from backend.store.log import TERM_OPERATIONS, Correction, in_force
from backend.store.snapshot import Snapshot
from extraction.agreement import ReportedValue
from extraction.questionnaire import Questionnaire
from extraction.schema import StatedPair
from extraction.terms import normalise, unify
from extraction.terms.spelling import plain_key

# As a reading has it, and whether it is exempt from the vocabulary.
Spelling = tuple[str, bool]
_PARTS = {"criterion": "judge_criteria", "judge_model": "judge_models", "dataset": "datasets"}


def family_of(field: str, questionnaire: Questionnaire) -> str:
    """Fields of one kind share their terms. A user's own list shares them with no other."""
    kind = questionnaire.details[field].kind
    return field if kind == "name" else kind


class Naming:
    def __init__(
        self, snapshot: Snapshot, log: list[Correction], questionnaire: Questionnaire
    ) -> None:
        self.questionnaire = questionnaire
        self._edits: dict[str, list[Correction]] = defaultdict(list)
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        rows = snapshot.query(
            """
            SELECT field, value, count(*) AS n FROM answers JOIN readings USING (seq)
            WHERE field != question AND NOT keep_terms GROUP BY ALL
            """
        )
        for field, spelling, n in zip(*rows.to_pydict().values(), strict=True):
            counts[self._family(field)][spelling] += n
        for entry in filter(lambda entry: bears_on_names(entry, questionnaire), in_force(log)):
            if entry.op in TERM_OPERATIONS:
                self._edits[self._family(entry.field)].append(entry)
            else:
                items = entry.value if isinstance(entry.value, list) else [entry.value]
                counts[self._family(entry.field)].update(items)
        for edits in self._edits.values():  # By time, so that two stores apply them alike.
            edits.sort(key=lambda edit: edit.when)
        kinds = {self._family(name): d.kind for name, d in questionnaire.details.items()}
        self._names = {family: unify(kinds[family], found) for family, found in counts.items()}

    def name(
        self, field: str, spelling: str, as_written: bool = False, until: str | None = None
    ) -> str:
        """``as_written`` exempts it from the vocabulary, and ``until`` from later edits."""
        kind, family = self.questionnaire.details[field].kind, self._family(field)
        if kind == "pair" and (pair := StatedPair.parse(spelling)):
            metric = self.name("metrics", pair.metric, as_written, until)
            return StatedPair(
                metric, self.name("human_criteria", pair.criterion, as_written, until)
            ).encode()
        known = spelling if as_written else self._names.get(family, {}).get(spelling)
        term = known or normalise(kind, spelling)
        if kind == "agreement" and self._edits:
            return self._reported(spelling, term, until)
        return self._edited(field, spelling, term, until)

    def key(self, field: str, term: str) -> str:
        """Equal for two names of one term: an unknown one goes by its commonest spelling."""
        is_free = self.questionnaire.details[field].kind in ("name", "text", "agreement")
        return term.casefold() if is_free else plain_key(term)

    def _edited(self, field: str, spelling: str, term: str, until: str | None) -> str:
        for edit in self._edits.get(self._family(field), ()):
            sources, target = edit.value["from"], edit.value["to"]
            if edit.op == "distinct" or (until and edit.when > until):
                continue
            merged = {self.key(field, name) for name in sources} if edit.op == "merge" else ()
            is_split = edit.op == "split" and spelling in sources
            if spelling == target or is_split or self.key(field, term) in merged:
                term = target
        return term

    def _reported(self, spelling: str, term: str, until: str | None) -> str:
        written, named = map(ReportedValue.model_validate_json, (spelling, term))
        changes = {
            part: self._edited(field, getattr(written, part), getattr(named, part), until)
            for part, field in _PARTS.items()
            if getattr(named, part)
        }
        return named.model_copy(update=changes).encode()

    def _family(self, field: str) -> str:
        return family_of(field, self.questionnaire)


def bears_on_names(entry: Correction, questionnaire: Questionnaire) -> bool:
    return questionnaire.is_list(entry.field) and entry.op != "remove"
