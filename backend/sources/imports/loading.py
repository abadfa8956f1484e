"""Reading the sources of an import, all of them before anything is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from backend.review.sharing import are_corrections
from backend.sources.download import Downloader
from backend.sources.imports import own_exports, study_corpus, study_files
from backend.sources.imports.results import ImportedPaper, parse_json, read_text
from backend.sources.imports.study_corpus import STUDY
from backend.sources.tabular import Row
from extraction.documents.decoding import decode
from extraction.errors import UsageError
from extraction.questionnaire import STANDARD, Questionnaire


@dataclass
class Loaded:
    """``collection`` and ``description`` are what the results go by unless the user names them."""

    papers: list[ImportedPaper]
    collection: str
    description: str
    passed_over: list[Path] = field(default_factory=list)
    corrections: list[Row] = field(default_factory=list)


def load(sources: Sequence[str], questionnaire: Questionnaire = STANDARD) -> Loaded:
    """Raises UsageError for a bad file, and DocumentError if the study cannot be downloaded."""
    papers, paper_files, passed_over, is_table = [], {}, [], False
    rows: list[Row] = []
    corrections: list[Row] = []
    for source in sources:
        path = Path(source)
        if source == STUDY:
            url = study_corpus.study_url()
            content = parse_json(decode(Downloader().get(url)), url)
            papers += study_corpus.corpus_papers(content, url)
        elif not path.exists():
            raise UsageError(f"{source} is not a file or folder, nor the word {STUDY}")
        elif path.is_file() and path.suffix.lower() != ".json":
            found = own_exports.table_rows(path)
            (corrections if are_corrections(found) else rows).extend(found)
            is_table = True
        else:
            for file in sorted(path.rglob("[!.]*.json")) if path.is_dir() else [path]:
                content = parse_json(read_text(file), file)
                if study_corpus.is_corpus(content):
                    papers += study_corpus.corpus_papers(content, file)
                elif study_files.is_paper_file(content):
                    paper_files[file] = content
                else:
                    passed_over.append(file)
    papers = (
        study_files.file_papers(paper_files)
        + papers
        + own_exports.export_papers(rows, questionnaire=questionnaire)
    )
    if corrections and papers:
        raise UsageError("import the papers first, and then the corrections by themselves")
    if corrections or (is_table and not papers):
        return Loaded([], "", "", corrections=corrections)
    if not papers:
        raise UsageError(
            f"found no results in {', '.join(sources)}; import takes the study's corpus.json, its"
            " per-paper JSON files, or a papers export"
        )
    if rows:
        return Loaded(papers, rows[0].path.stem, f"Imported from {rows[0].path.name}.", passed_over)
    return Loaded(papers, STUDY, study_corpus.DESCRIPTION, passed_over)
