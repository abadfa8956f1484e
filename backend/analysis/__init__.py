"""Statistics over current records: tables in, tables out."""
