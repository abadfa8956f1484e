"""Readers: each turns a document into a reading."""
