"""Planning and running extraction over many papers."""
