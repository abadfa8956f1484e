"""Extraction over many papers: plan, ingest, read."""
