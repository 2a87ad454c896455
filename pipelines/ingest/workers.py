"""Decode large loads in worker processes, because Python runs one thread at a time.

Workers are plain subprocesses on a pipe. Unlike those of ``multiprocessing``, they do not run the
parent's main module again, and they exit when the parent is killed.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, Self, cast

import polars as pl

from pipelines.core.errors import CloseoutError
from pipelines.core.process import block_unused_imports, collect_garbage_rarely
from pipelines.ingest.decoding import Decode, Decoded, Work

MAX_WORKERS = 3  # More would only wait for the one process that reads and stores.
MIN_LINES_FOR_WORKERS = 15_000
MIN_BYTES_FOR_WORKERS = 96 * 1024 * 1024

_PIPE_BYTES = 1024 * 1024  # With the default 64 KiB, the processes spend their time taking turns.
_SWITCH_SECONDS = 0.0002  # Or a decoding thread keeps the GIL from those that feed the workers.
_MESSAGE_MARKER = b"\0message\n"
_PIPE_CLOSED = (BrokenPipeError, EOFError, pickle.UnpicklingError)


class Decoders:
    """Decodes batches in this process, and switches to workers once the load proves large."""

    def __init__(self, decode: Decode, size_bytes: int = 0) -> None:
        self._decode, self._size_bytes = decode, size_bytes
        self._cores = os.cpu_count() or 1
        self._lines_seen, self._usual_switch_seconds = 0, sys.getswitchinterval()
        self._workers: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes] | None] = SimpleQueue()
        self._threads = ThreadPoolExecutor(min(self._cores, MAX_WORKERS))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        sys.setswitchinterval(self._usual_switch_seconds)
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            with suppress(BrokenPipeError), worker:  # Closes its pipes and waits for its end.
                pass

    @property
    def has_workers(self) -> bool:
        return bool(self._workers)

    def submit(self, batch: Sequence[Work], lines: int) -> Future[Decoded]:
        if self._workers:
            return self._threads.submit(self._decode_in_worker, batch)
        self._lines_seen += lines
        if self._lines_seen >= MIN_LINES_FOR_WORKERS or self._size_bytes >= MIN_BYTES_FOR_WORKERS:
            self._start_workers()  # They import their libraries while this batch is decoded.
        done: Future[Decoded] = Future()
        done.set_result(self._decode(batch))
        return done

    def _start_workers(self) -> None:
        for _ in range(min(self._cores - 1, MAX_WORKERS)):
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pipesize=_PIPE_BYTES,
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(sys.path), "POLARS_MAX_THREADS": "1"},
                start_new_session=True,  # Only the parent handles Ctrl-C.
            )
            self._workers.append(worker)
            self._idle.put(worker)
        if 0 < len(self._workers) < MAX_WORKERS:
            self._idle.put(None)  # This process has time to spare, so it decodes too.
            sys.setswitchinterval(_SWITCH_SECONDS)

    def _decode_in_worker(self, batch: Sequence[Work]) -> Decoded:
        """Decode in the next idle worker. None stands for this process."""
        worker = self._idle.get()
        try:
            return _ask(worker, (self._decode, batch)) if worker else self._decode(batch)
        finally:
            self._idle.put(worker)


def _ask(worker: subprocess.Popen[bytes], message: object) -> Decoded:
    try:
        _send(message, cast(IO[bytes], worker.stdin))
        return cast(Decoded, _receive(cast(IO[bytes], worker.stdout)))
    except _PIPE_CLOSED:
        raise CloseoutError(
            f"A decoding process ended with status {worker.wait()}, so nothing was loaded."
            " The machine may be short of memory."
        ) from None


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """Pickle a frame as Arrow buffers, which takes a tenth of the time that Polars does."""
        if isinstance(value, pl.DataFrame):
            return pl.DataFrame, (value.to_arrow(compat_level=pl.CompatLevel.newest()),)
        return NotImplemented


def _send(message: object, pipe: IO[bytes]) -> None:
    pipe.write(_MESSAGE_MARKER)
    _Pickler(pipe, pickle.HIGHEST_PROTOCOL).dump(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    for line in pipe:  # Skip other output, such as that of a sitecustomize.py.
        if line.endswith(_MESSAGE_MARKER):
            break
    return pickle.load(pipe)


def _run_worker() -> None:
    """Decode batches from stdin and write the results to stdout, until the pipe closes."""
    with suppress(*_PIPE_CLOSED):  # The load has ended.
        while True:
            decode, batch = _receive(sys.stdin.buffer)
            _send(decode(batch), sys.stdout.buffer)


if __name__ == "__main__":
    collect_garbage_rarely()
    block_unused_imports()
    _run_worker()
