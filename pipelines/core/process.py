"""Tune the interpreter in processes that Closeout owns."""

import atexit
import gc
import sys


def collect_garbage_rarely() -> None:
    """Raise the GC threshold. The default takes a tenth of a refresh and frees little."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Skips the final collection at exit.


class _ImportBlocker:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in ("pandas", "numpy", "hypothesis"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def block_unused_imports() -> None:
    """Block pandas, NumPy and Hypothesis, which Arrow and Pandera would spend a second loading."""
    if "numpy" not in sys.modules:
        sys.meta_path.insert(0, _ImportBlocker)
