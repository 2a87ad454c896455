"""Settings of the interpreter, in the processes that are Closeout's own."""

import atexit
import gc
import sys


def collect_garbage_rarely() -> None:
    """By default it runs every 700 objects, takes a tenth of a refresh and finds little."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Spares a last search through all that was imported.


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in ("pandas", "numpy"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def block_pandas_import() -> None:
    """Arrow and Pandera import pandas and NumPy where they are installed, which takes a second."""
    if "numpy" not in sys.modules:
        sys.meta_path.insert(0, _NoPandas)
