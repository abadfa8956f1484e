"""The reference corpus and its labels, which are kept outside this repository."""

import csv
import importlib.util
import os
import pickle
import tarfile
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import ModuleType

from extraction.documents import Document, parse
from extraction.readers.signature import digest_files

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("EVALATLAS_SHARED", ROOT.parent / "shared"))
CACHE = ROOT / ".cache"
FORMATS = ("markdown", "pdf", "text", "tei")


def corpus_folder(name: str) -> Path:
    """One of the corpus's archives, unpacked on first use."""
    archive = SHARED / "corpus" / f"{name}.tar.xz"
    if not archive.exists():
        raise SystemExit(f"{archive} is missing; set EVALATLAS_SHARED to the reference material")
    done = CACHE / "corpus" / f".{name}.done"
    if not done.exists():
        with tarfile.open(archive) as tar:
            tar.extractall(done.parent, filter="data")
        done.touch()
    return done.parent / name


def paper_id(path: Path) -> str:
    return path.stem.removesuffix(".tei")


def documents(ids: Collection[str] | None = None, *folders: str) -> dict[str, Document]:
    """Parsed papers by id, cached until the parser changes."""
    parser = digest_files((ROOT / "extraction" / "documents").rglob("*.py"))
    found: dict[str, Document] = {}
    for name in folders or FORMATS:
        cache = CACHE / f"{name}-{parser[:12]}.pickle"
        if not cache.exists():
            paths = sorted(corpus_folder(name).iterdir())
            with ProcessPoolExecutor() as pool:
                parsed = pool.map(_parse, paths, chunksize=16)
                cache.write_bytes(
                    pickle.dumps(dict(zip(map(paper_id, paths), parsed, strict=True)))
                )
        found |= pickle.loads(cache.read_bytes())
    return found if ids is None else {name: found[name] for name in ids}


def _parse(path: Path) -> Document:
    return parse(path.name, path.read_bytes())


def label_rows(name: str) -> list[dict[str, str]]:
    with (SHARED / "labels" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def scorer(name: str = "score") -> ModuleType:
    """The reference material's score.py or score_records.py."""
    spec = importlib.util.spec_from_file_location(name, SHARED / "labels" / f"{name}.py")
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
