"""Checking records by hand: the queue, edits of terms, and sharing the log."""
