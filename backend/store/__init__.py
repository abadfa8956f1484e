"""Immutable Parquet tables under one manifest, the corrections log, and the queries over both."""
