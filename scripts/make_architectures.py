#!/usr/bin/env python3
"""Derive src/architecture/table.txt from transformers.

    make_architectures.py survey CACHE [FOLDER...]   once under each version of transformers (needs PyTorch)
    make_architectures.py write CACHE                joins what the surveys found

A survey can be interrupted and run again. FOLDER is one of transformers/models, to be derived afresh.
"""

import os
import sys
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "src" / "architecture" / "table.txt"


def main(command: str = "", cache: str = "", *folders: str) -> None:
    if command == "survey" and cache:
        os.environ["HF_HUB_OFFLINE"] = "1"  # before transformers is imported: some default configs would download
        from architectures.survey import survey
        survey(Path(cache), list(folders))
    elif command == "write" and cache:
        from architectures.table import write_table
        write_table(Path(cache), TABLE)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
