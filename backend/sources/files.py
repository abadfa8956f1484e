"""Expanding the sources named on the command line into files, papers and volumes."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from backend.sources.anthology import VolumeId, id_in_name, id_of, is_anthology_xml, volume_of
from backend.sources.http import anthology_url
from extraction.documents import FORMATS
from extraction.documents.latex.source import Project, is_latex
from extraction.errors import DocumentError, UsageError

ANTHOLOGY = "anthology"
DOWNLOAD = f"{ANTHOLOGY}:"
_ANTHOLOGY_HOSTS = re.compile(
    r"(?:www\.)?(?:aclanthology\.(?:org|info)|aclweb\.org|(?:dx\.)?doi\.org)"
)


@dataclass(frozen=True)
class Source:
    """A file, or with no ``path`` a paper to download."""

    path: Path | None
    anthology_id: str | None

    @property
    def name(self) -> str:
        """The source's name in the store. Bytes of a file name that are not text are escaped."""
        if self.path is None:
            return f"{DOWNLOAD}{self.anthology_id}"
        return os.fsencode(self.path).decode("utf-8", errors="backslashreplace")


@dataclass
class Sources:
    """What the arguments expand to: papers, metadata files, ignored files and volumes."""

    papers: list[Source] = field(default_factory=list)
    metadata: list[Path] = field(default_factory=list)
    ignored: list[Path] = field(default_factory=list)
    volumes: list[VolumeId] = field(default_factory=list)
    wants_conferences: bool = False


def expand(arguments: Sequence[str], store: Path) -> Sources:
    """Expands source arguments into the papers, volumes and metadata files that they name.

    Raises UsageError for an argument that is no file, no folder and nothing in the Anthology.
    """
    found = Sources()
    for argument in arguments:
        path = Path(argument)
        if os.path.isdir(path) and argument:  # noqa: PTH112 (Path.is_dir raises on a long name)
            _add_folder(found, path.resolve(), store.resolve())
        elif os.path.isfile(path):  # noqa: PTH113
            _add_file(found, path.parent.resolve() / path.name)
        elif _is_download(argument) and (anthology_id := id_of(argument)):
            found.papers.append(Source(None, anthology_id))
        elif _is_download(argument) and (volume := volume_of(argument)):
            found.volumes.append(volume)
        elif argument.lower() == ANTHOLOGY:
            found.wants_conferences = True
        else:
            raise UsageError(
                f"{argument} is not a file, a folder, or an ACL Anthology id, volume or URL"
            )
    if arguments and not (
        found.papers or found.metadata or found.volumes or found.wants_conferences
    ):
        raise UsageError(f"found no papers; the readable types are {', '.join(FORMATS)}")
    papers = list(dict.fromkeys(found.papers))
    parts = _latex_parts([paper.path for paper in papers if paper.path])
    found.papers = sorted((paper for paper in papers if paper.path not in parts), key=_precedence)
    return found


def _latex_parts(paths: list[Path]) -> set[Path]:
    """The sections, pictures and unused fragments of LaTeX projects, which are not papers."""
    projects: dict[Path, Project] = {}
    for path in filter(is_latex, paths):
        with suppress(DocumentError, OSError):  # It fails with its reason when it is read.
            projects[path] = Project(path)
    mains = {path: project for path, project in projects.items() if project.is_document}
    fragments = projects.keys() - mains.keys()
    return {
        path
        for main, project in mains.items()
        for path in paths
        if project.owns(path) or (path in fragments and path.is_relative_to(main.parent))
    }


def is_in_anthology(argument: str) -> bool:
    """Whether the argument names an Anthology paper or volume."""
    return _is_download(argument) and bool(id_of(argument) or volume_of(argument))


def _precedence(source: Source) -> tuple[bool, bool]:
    """A sort key that puts a file named just by its id before a supplement or an unnamed copy."""
    is_exact = source.path is None or id_of(source.path.stem.removesuffix(".tei")) is not None
    return source.anthology_id is None, not is_exact


def _is_download(argument: str) -> bool:
    """Whether the argument may be an Anthology id or URL rather than a path.

    A mistyped path such as papers/P19-1001.pdf must not start a download.
    """
    if "/" not in argument:
        return not argument.lower().endswith(".pdf")
    try:
        host = urlsplit(argument if "://" in argument else f"//{argument}").netloc
    except ValueError:
        return False
    return (
        bool(_ANTHOLOGY_HOSTS.fullmatch(host.lower())) or host == urlsplit(anthology_url()).netloc
    )


def _add_folder(found: Sources, folder: Path, store: Path) -> None:
    for path in _walk(folder, store):
        if path.suffix.lower() in FORMATS:
            _add_file(found, path)
        else:
            found.ignored.append(path)


def _walk(folder: Path, store: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"cannot read the folder {error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(f for f in folders if _is_visible(f) and Path(parent, f) != store)
        paths = (Path(parent, name) for name in sorted(files) if _is_visible(name))
        yield from (path for path in paths if path.is_file() or not path.exists())


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name != "__MACOSX"


def _add_file(found: Sources, path: Path) -> None:
    if is_anthology_xml(path):
        found.metadata.append(path)
    else:
        found.papers.append(Source(path, id_in_name(path.name)))
