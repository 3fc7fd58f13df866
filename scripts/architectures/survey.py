"""Derives every model_type of the installed transformers into a folder, skipping those that are already there."""

import gc
import pickle
import sys
import time
from functools import partial
from pathlib import Path

from . import library
from .derive import derive
from .record import FOLDER_LIST


def survey(cache: Path, only: list[str]) -> None:
    library.patch()
    gc.set_threshold(200_000)
    cache = cache / library.VERSION
    cache.mkdir(parents=True, exist_ok=True)
    (cache / FOLDER_LIST).write_text("".join(f"{folder}\n" for folder in library.folders()))
    for folder in only or library.folders():
        path = cache / f"{folder}.pickle"
        if path.exists() and not only:
            continue
        gc.collect()
        gc.freeze()  # or each collection would go through all that was imported
        results = {}
        for model_type in library.models_in(folder):
            start = time.process_time()
            try:
                kind = library.describe(folder, model_type)
                classes = derive(kind, partial(library.build, folder, model_type))
            except Exception as error:
                print(f"{model_type}: skipped: {error!r:.200}", file=sys.stderr)
                continue
            results[model_type] = kind, classes
            print(f"{model_type}: {len(classes)} of {len(kind.classes)} classes, {time.process_time() - start:.1f} s",
                  file=sys.stderr)
        path.with_suffix(".new").write_bytes(pickle.dumps(results))
        path.with_suffix(".new").replace(path)
