import sys
from pathlib import Path

from evalatlas.background.work import work

work(Path(sys.argv[1]))
