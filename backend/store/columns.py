"""The chosen answers as Arrow columns with a row a paper, built without a loop over papers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from backend.store.naming import Naming
from extraction.schema import MAIN_QUESTIONS, Detail

LIST = pa.list_(pa.string())


def answer_columns(
    papers: pa.Table, chosen: pa.Table, answers: pa.Table, naming: Naming
) -> pa.Table:
    """``papers`` with status, readers, answers and named terms added."""
    last_seq = pc.max(answers["seq"]).as_py() or 0
    columns, readers = {}, {}
    failed = pc.and_(papers["file_failed"], papers["text_hash"].is_null())
    for name, question in naming.questionnaire.questions.items():
        own = chosen.filter(pc.equal(chosen["question"], name))
        own = own.take(pc.index_in(papers["paper_id"], own["paper_id"].combine_chunks()))
        columns[name] = own["value"]
        readers[name] = pc.if_else(own["value"].is_valid(), own["reader"], None)
        failed = pc.or_(failed, own["seq"].is_valid())
        # Papers that no reading speaks for share the spare place at the end.
        paper_of = np.full(last_seq + 2, -1)
        paper_of[own["seq"].fill_null(last_seq + 1).to_numpy()] = np.arange(len(papers))
        as_written = np.asarray(own["keep_terms"].fill_null(False), bool)
        for detail in question.details:
            items = answers.select(["seq", "value"]).filter(pc.equal(answers["field"], detail.name))
            rows = paper_of[items["seq"].to_numpy()]
            spellings = items["value"].filter(pa.array(rows >= 0)).combine_chunks()
            columns[detail.name] = _terms(detail, rows[rows >= 0], spellings, as_written, naming)
    columns |= dict(_provenance(readers, failed))
    return pa.table({**dict(zip(papers.column_names, papers.columns, strict=True)), **columns})


def _terms(
    detail: Detail,
    rows: NDArray[Any],
    spellings: pa.Array,
    as_written: NDArray[Any],
    naming: Naming,
) -> pa.Array:
    encoded = spellings.dictionary_encode()
    written = encoded.dictionary.to_pylist()
    # Each spelling is named once, or twice if some readings keep it as written.
    kinds, kind_of = np.unique(
        2 * np.asarray(encoded.indices) + as_written[rows], return_inverse=True
    )
    named = [naming.name(detail.name, written[kind // 2], bool(kind % 2)) for kind in kinds]
    terms, places = np.unique(np.array(named, object), return_inverse=True)
    keys = rows * len(terms) + places[kind_of]
    # Two equal reported values are two values; two spellings of a term are one term.
    keys = np.sort(keys) if detail.kind == "agreement" else np.unique(keys)
    rows, codes = np.divmod(keys, max(len(terms), 1))
    offsets = np.searchsorted(rows, np.arange(len(as_written) + 1)).astype(np.int32)
    values = pa.array(terms, pa.string()).take(codes)
    if detail.is_list:
        return pa.ListArray.from_arrays(offsets, values, LIST)
    return values.take(pa.array(offsets[:-1], mask=np.diff(offsets) == 0))


def _provenance(readers: dict[str, Any], failed: Any) -> Iterator[tuple[str, Any]]:
    """Worked out once for each combination of readers that occurs."""
    parts = [column.fill_null("") for column in readers.values()]
    combinations = pc.binary_join_element_wise(*parts, failed.cast(pa.string()), "\0")
    encoded = combinations.combine_chunks().dictionary_encode()
    rows = []
    for combination in encoded.dictionary.to_pylist():
        *names, has_failed = combination.split("\0")
        by_question = {q: name for q, name in zip(readers, names, strict=True) if name}
        distinct = set(by_question.values())
        if not distinct:
            status = "failed" if has_failed == "true" else "unread"
        else:
            status = "read" if by_question.keys() >= set(MAIN_QUESTIONS) else "partial"
        is_mixed = len(distinct) > 1
        rows.append(
            {
                "status": status,
                "reader": "mixed" if is_mixed else next(iter(distinct), None),
                "readers": [f"{q}={name}" for q, name in by_question.items() if is_mixed],
                "corrected": [],
            }
        )
    types = {"status": pa.string(), "reader": pa.string(), "readers": LIST, "corrected": LIST}
    table = pa.Table.from_pylist(rows, pa.schema(types)).take(encoded.indices)
    yield from zip(table.column_names, table.columns, strict=True)
