"""Sources, batches, the store and its analyses. Internal: the public API is ``evalatlas``."""
