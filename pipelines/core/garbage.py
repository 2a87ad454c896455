"""Python's garbage collector, in the processes that are Closeout's own."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """By default it runs every 700 objects, takes a tenth of a refresh and finds little."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # Spares a last search through all that was imported.
