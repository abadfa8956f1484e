"""A file in memory."""

from typing import NamedTuple

# The name of a file that stands for a DataFrame.
FRAME_NAME = "the DataFrame"


class File(NamedTuple):
    """A file's name and bytes, such as an upload."""

    name: str
    content: bytes

    def __repr__(self) -> str:
        return f"<File {self.name}: {len(self.content):,} bytes>"
