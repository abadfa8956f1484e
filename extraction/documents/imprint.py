"""The venue and year that a paper's own first page states."""

import re
from collections.abc import Iterable

from extraction.documents.document import Imprint

# Each venue with its names in full. The first that fits wins, so NAACL comes before ACL.
_VENUES = {
    "Findings": r"Findings of the Association for Computational Linguistics",
    "TACL": r"Transactions of the Association for Computational Linguistics",
    "SemEval": r"Workshop on Semantic Evaluation",
    "WMT": r"(?:Conference|Workshop) on (?:Statistical )?Machine Translation",
    "Workshop": r"\bWorkshop\b",
    "NAACL": r"(?:North American|Nations of the Americas) Chapter of the",
    "EACL": r"European Chapter of the",
    "AACL": r"Asia-Pacific Chapter of the",
    "EMNLP": r"Empirical Methods in Natural Language Processing",
    "ACL": r"Annual Meeting of the Association for Computational Linguistics",
    "INLG": r"International (?:Conference on )?Natural Language Generation",
    "LREC": r"Language Resources and Evaluation",
    "COLING": r"International Conference on Computational Linguistics",
    "CoNLL": r"Computational Natural Language Learning",
    "SIGDIAL": r"Special Interest Group on Discourse and Dialogue",
    "IJCNLP": r"International Joint Conference on Natural Language Processing",
    "NeurIPS": r"Neural Information Processing Systems|\bNIPS\b",
    "ICLR": r"International Conference on Learning Representations",
    "ICML": r"International Conference on Machine Learning",
    "COLM": r"Conference on Language Modeling",
    "TMLR": r"Transactions on Machine Learning Research",
    "JMLR": r"Journal of Machine Learning Research",
    "AAAI": r"Association for the Advancement of Artificial Intelligence",
    "IJCAI": r"International Joint Conference on Artificial Intelligence",
    "CL": r"^Computational Linguistics,? Vol",
    "PNAS": r"Proceedings of the National Academy of Sciences",
    "IEEE Access": r"10\.1109/ACCESS\.",
}
_IN_FULL = {venue: re.compile(name, re.IGNORECASE) for venue, name in _VENUES.items()}
_SHORT = re.compile(rf"\b({'|'.join(_VENUES)})(?:-HLT)?[ -]?(?:19|20)\d\d\b")
_STATEMENT = re.compile(
    r"(?:In )?Proceedings of\b|(?:Findings|Transactions) of the Association|Published (?:as|in|at) "
    r"|Accepted (?:at|to|as|for|by|in) |To appear (?:at|in) |\d+(?:st|nd|rd|th) Conference on "
    r"|The [\w-]+ (?:AAAI )?Conference on |Copyright\b|Journal of Machine"
    r"|Computational Linguistics,? Vol|Digital Object Identifier"
)
# As ACM sets it: "CHI '24, May 11-16, 2024, Honolulu", or with "(CHI '24)" after the full name.
_ACM = re.compile(r"(?:.*\()?([A-Z][A-Za-z]*[A-Z]) ?['’]\d\d\)?,.*?\b((?:19|20)\d\d)\b")
_COPYRIGHT = re.compile(r"(?:©|Copyright|\bc ?[○⃝]) ?(?:©|c ?\S?)? ?((?:19|20)\d\d)\b")
_ARXIV = re.compile(r"arXiv:(\d\d)\d\d\.\d{4,5}v\d+ +\[")
_YEAR = re.compile(r"(?<![\d–-])(?<!pages )(?<!pp\. )(19[5-9]\d|20[0-4]\d)(?![\d–-])")
_STATEMENT_LINES = 3


def find_imprint(lines: Iterable[str]) -> Imprint:
    """The venue and year stated in ``lines``, which are those outside the running text.

    A preprint is dated by its first version.
    """
    texts = list(lines)
    for index, text in enumerate(texts):
        if match := _ACM.match(text):
            return Imprint(match[1], int(match[2]))
        if _STATEMENT.match(text):
            found = imprint_in(" ".join(texts[index : index + _STATEMENT_LINES]))
            if found.venue and found.year:
                return found
    if stamp := next(filter(None, map(_ARXIV.match, texts)), None):
        return Imprint("arXiv", 2000 + int(stamp[1]))
    notice = next(filter(None, map(_COPYRIGHT.match, texts)), None)
    return Imprint(None, int(notice[1])) if notice else Imprint()


def imprint_in(statement: str) -> Imprint:
    """The venue and year in the title of a volume, or in a line that names it."""
    short, year = _SHORT.search(statement), _YEAR.search(statement)
    named = (venue for venue, name in _IN_FULL.items() if name.search(statement))
    return Imprint(next(named, short[1] if short else None), int(year[1]) if year else None)
