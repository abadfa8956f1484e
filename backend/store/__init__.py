"""Immutable Parquet tables under one manifest, and SQLite files. It knows bytes only."""
