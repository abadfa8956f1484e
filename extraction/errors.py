"""Errors whose message is written for the user and shown without a traceback."""


class AtlasError(Exception):
    """The work cannot be done; the message names the cause."""


class UsageError(AtlasError):
    """The request itself is wrong: an unknown name, a bad value or a malformed table."""


class DocumentError(AtlasError):
    """One file cannot be read as a paper. Other papers are unaffected."""


class UnreadableTextError(DocumentError):
    """The file opens, but its text is garbled or missing, so no answer from it can be believed."""


class ReaderUnavailableError(AtlasError):
    """A reader cannot work on any paper; the message holds the command that fixes it."""
