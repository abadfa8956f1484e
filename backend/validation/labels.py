"""Several people's labels for some papers, and the one label that they settle on."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from extraction.questionnaire import Questionnaire
from extraction.terms import identity

# A paper and a field.
Item = tuple[str, str]


class Label(NamedTuple):
    """A ``value`` of None takes an earlier label back."""

    paper_id: str
    field: str
    annotator: str
    value: Any
    resolves: bool = False


def comparable(field: str, value: Any, questionnaire: Questionnaire) -> Any:
    """Equal for two values that say the same, whatever their spelling or order."""
    if questionnaire.is_list(field):
        return frozenset(identity(questionnaire.details[field].kind, term) for term in value)
    return value


class Labels:
    """An item needs ``needed`` annotators. Each person's last label counts."""

    def __init__(
        self, labels: Iterable[Label], questionnaire: Questionnaire, needed: int = 1
    ) -> None:
        self.questionnaire, self.needed = questionnaire, needed
        self.votes: dict[Item, dict[str, Any]] = defaultdict(dict)
        self.resolutions: dict[Item, Label] = {}
        for label in labels:
            item = (label.paper_id, label.field)
            if label.resolves:
                self.resolutions[item] = label
            elif label.value is None:
                self.votes[item].pop(label.annotator, None)
            else:
                self.votes[item][label.annotator] = label.value

    @property
    def annotators(self) -> list[str]:
        return sorted({name for votes in self.votes.values() for name in votes})

    def by(self, annotator: str) -> dict[Item, Any]:
        return {item: votes[annotator] for item, votes in self.votes.items() if annotator in votes}

    def disputed(self) -> list[Item]:
        """Those on which all the needed annotators have labelled and differ, still unresolved."""
        complete = (item for item, votes in self.votes.items() if len(votes) >= self.needed)
        return [item for item in complete if self._differ(item) and item not in self.resolutions]

    def settled(self) -> dict[Item, Any]:
        agreed = {
            item: next(iter(votes.values()))
            for item, votes in self.votes.items()
            if len(votes) >= self.needed and not self._differ(item)
        }
        settled = agreed | {item: label.value for item, label in self.resolutions.items()}
        for paper_id, field in list(agreed):
            question = (paper_id, self.questionnaire.question_of[field])
            if question[1] == field or question not in self.resolutions:
                continue
            # A detail stands only if one of its labellers answered its question as was resolved.
            answers = (
                self.votes.get(question, {}).get(name) for name in self.votes[paper_id, field]
            )
            if settled[question] not in answers and (paper_id, field) not in self.resolutions:
                del settled[paper_id, field]
        return settled

    def _differ(self, item: Item) -> bool:
        return (
            len({comparable(item[1], v, self.questionnaire) for v in self.votes[item].values()}) > 1
        )
