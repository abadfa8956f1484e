"""Imported by the process that workers are forked from, so that each starts ready to read."""

import gc

from backend.pipeline.tasks import parse_file
from backend.sources.upload import File

# Reading anything builds the vocabularies' patterns, which takes longer than most papers.
parse_file(
    File("a.md", b"# A\n\nWe generate summaries. GPT-4 and people rate fluency; BLEU."), True
)
gc.freeze()  # Or each worker's collector would copy every page.
# A PDF makes some 50,000 small objects and hardly a cycle, so collect less often than that.
gc.set_threshold(100_000)
