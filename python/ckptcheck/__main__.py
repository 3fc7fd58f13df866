"""`python -m ckptcheck` is the program, for an environment whose scripts are not on PATH."""

import os
import sys

from ._program import Error, find_program

try:
    os.execv(find_program(), ["ckptcheck", *sys.argv[1:]])
except (Error, OSError) as error:
    print(f"ckptcheck: {error}", file=sys.stderr)
    sys.exit(2)
