"""The spellings behind the terms of the current records."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from backend.store.papers import Papers
from backend.store.records import Records
from backend.store.snapshot import Snapshot


class Spellings:
    """Those of one field. A term that a correction added is its own spelling."""

    def __init__(self, snapshot: Snapshot, records: Records, field: str) -> None:
        everyone = records.papers
        ids = everyone.frame("paper_id").assign(row=everyone.rows)
        written = snapshot.query(
            """
            SELECT DISTINCT "row", a.value AS spelling, keep_terms
            FROM answers a JOIN chosen USING (seq, question) JOIN ids USING (paper_id)
            WHERE a.field = ?
            """,
            [field],
            chosen=records.chosen,
            ids=pa.Table.from_pandas(ids, preserve_index=False),
        ).to_pandas()
        names, matrix = everyone.terms(field)
        kinds = written[["spelling", "keep_terms"]].drop_duplicates()
        terms = [records.naming.name(field, *kind) for kind in kinds.itertuples(index=False)]
        written = written.merge(kinds.assign(code=pd.Index(names).get_indexer(terms)))
        current = pd.DataFrame(dict(zip(("row", "code"), matrix.tocoo().coords, strict=True)))
        found = current.merge(written, "left", ["row", "code"])
        found["term"] = pd.array(names, dtype="string").take(found["code"].to_numpy())
        found["spelling"] = found["spelling"].fillna(found["term"])
        groups = found.groupby(["term", "spelling"])
        self._pairs = groups.size().index.to_frame(index=False)
        places = (found["row"].to_numpy(), groups.ngroup().to_numpy())
        shape = (len(everyone), len(self._pairs))
        self._matrix = sparse.csr_array((np.ones(len(found), np.int32), places), shape=shape).sign()

    def counts(self, papers: Papers) -> pd.DataFrame:
        """``n`` counts papers. By term, and then the commonest spelling first."""
        table = self._pairs.assign(n=self._matrix[papers.rows].sum(axis=0)).query("n > 0")
        return table.sort_values(["term", "n"], ascending=[True, False], kind="stable")
