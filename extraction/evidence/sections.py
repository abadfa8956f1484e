"""What each section of a paper is for, judged from its heading and those above it."""

import re
from typing import Literal

from extraction.documents.document import Section

Role = Literal[
    "abstract", "introduction", "related", "human", "judge", "experiment", "closing", "other"
]

_HEADINGS: dict[Role, str] = {
    "abstract": r"^abstract|^front matter$",
    "introduction": r"^(?:[\d. ]*|I\. ?)introduction",
    "related": r"related|background|(?:previous|prior) (?:work|research)|literature",
    "closing": r"conclu|limitation|future|acknowledg|ethic|broader impact",
    "human": r"(?:human|manual|user|expert|subjective|crowd\w*)[- ]+(?:\w+[- ]+){0,2}"
    r"(?:eval|stud|assess|judg|rating|analys|experiment)|\bmturk|participants",
    "judge": r"(?:LLM|GPT)\S*[- ]+(?:\w+[- ]+){0,2}(?:eval|judg|scor)|as.a.judge",
    "experiment": r"experiment|evaluat|result|metric|set-?up|setting|analys|ablation|baseline"
    r"|data ?set|performance|comparison|implementation|benchmark",
}
_ROLES = [(role, re.compile(pattern, re.IGNORECASE)) for role, pattern in _HEADINGS.items()]
_INHERITED_FIRST: tuple[Role, ...] = ("related", "closing", "human", "judge")


def section_roles(sections: list[Section]) -> list[Role]:
    roles: list[Role] = []
    above: list[tuple[int, Role]] = []
    for title, level in sections:
        above = [(depth, role) for depth, role in above if depth < level]
        parent = above[-1][1] if above else "other"
        own: Role = next((role for role, pattern in _ROLES if pattern.search(title)), "other")
        role = parent if parent in _INHERITED_FIRST or own == "other" else own
        if len(sections) == 1 or (role == "abstract" and own != "abstract"):
            role = "other"
        roles.append(role)
        above.append((level, role))
    return roles
