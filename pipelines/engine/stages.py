"""The stages of a refresh, and what each one depends on.

This module imports no data library but DuckDB, so that a refresh with nothing to do ends quickly.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from pipelines.core.fingerprints import code_fingerprint, digest_of, signatures
from pipelines.core.settings import Settings
from pipelines.core.zones import UTC_ZONE, day_start, local
from pipelines.engine.record import Fingerprint
from pipelines.flow.exports import export_files, has_flow
from pipelines.ingest.discovery import Discovery, discover
from pipelines.warehouse.published import seed_files, user_model_files
from pipelines.warehouse.snapshots import DELIVERY_PART, FLOW_PART, PARTS, REVIEWS_PART

SOURCES, ALERTS, MODELS, SITE = "sources", "alerts", "models", "site"

_READS_THE_CLOCK = re.compile(
    rb"\b(now|today|age|(get_)?current_\w+|localtime\w*|transaction_timestamp"
    rb"|\w*(random|uuid)\w*)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Request:
    """What one refresh is asked to load, besides the inbox and the inputs of the settings."""

    paths: Sequence[Path] = ()
    reread: Sequence[Path] = ()
    values: Mapping[str, str] = field(default_factory=dict)
    unset: Sequence[str] = ()


def stages_of(settings: Settings) -> list[str]:
    """List the stages that this data folder uses, in order. Runs come first, and servers last."""
    folder, github = settings.folder, settings.sources.github
    optional = {
        DELIVERY_PART: settings.delivery or folder.delivery_store.exists(),
        # The stages are chosen before the first pull has written any issues.
        FLOW_PART: has_flow(folder) or (github and github.issues),
        MODELS: user_model_files(folder),
        SITE: settings.site,
    }
    return [REVIEWS_PART, ALERTS, *(stage for stage, is_used in optional.items() if is_used)]


def default_inputs(settings: Settings) -> Discovery:
    """Find the files that every refresh reads: the inbox and the `[[inputs]]` of the settings."""
    return discover(settings.folder, [path for path in settings.input_paths if path.exists()])


def fingerprint_of(stage: str, settings: Settings, request: Request) -> Fingerprint:
    """Hash everything that a stage depends on, other than the clock."""
    inputs, stores = _DEPENDENCIES[stage](settings)
    context = None if stores is None else digest_of(code_fingerprint(), settings, stores)
    if stage != REVIEWS_PART or not (request.paths or request.reread):
        return Fingerprint(digest_of(inputs), context)
    named = _file_signatures(discover(settings.folder, request.paths, with_inbox=False))
    asked = digest_of(named, request.paths, dict(request.values), request.unset)
    return Fingerprint(digest_of(inputs), None if request.reread else context, asked)


def next_midnight(settings: Settings, clock: datetime) -> datetime:
    """The next midnight in UTC or in the report's time zone, whichever comes first."""
    zones = {UTC_ZONE, settings.report.time_zone}
    return min(day_start(local(clock, zone).date() + timedelta(days=1), zone) for zone in zones)


def _file_signatures(found: Discovery) -> object:
    """The names and signatures of the discovered files, for hashing."""
    return [(file.name, file.signature) for file in found.files], [*map(str, found.skipped)]


def _reviews_inputs(settings: Settings) -> tuple[object, object]:
    teams = signatures([settings.folder.people]), settings.people.labels, settings.labels
    return (_file_signatures(default_inputs(settings)), teams), ()


def _alerts_inputs(settings: Settings) -> tuple[object, object]:
    # A message or a verdict may be waiting to go out.
    has_outbox = settings.alerts.webhook_url or settings.delivery
    return (), None if has_outbox else signatures([settings.folder.snapshot(REVIEWS_PART)])


def _delivery_inputs(settings: Settings) -> tuple[object, object]:
    return (), _sqlite_signatures(settings.folder.delivery_store)


def _flow_inputs(settings: Settings) -> tuple[object, object]:
    folder = settings.folder
    if not folder.has_board:
        return signatures(export_files(folder)), ()
    # A board in PostgreSQL shows no change from outside, and a question may be waiting to go out.
    is_opaque = not folder.board_store.exists() or settings.alerts.webhook_url
    return (), None if is_opaque else _sqlite_signatures(folder.board_store)


def _models_inputs(settings: Settings) -> tuple[object, object]:
    folder = settings.folder
    files = sorted(path for path in folder.user_models.rglob("*") if path.is_file())
    is_opaque = settings.readable_folders or any(map(_reads_the_clock, files))
    files += seed_files(folder)
    return signatures(files), None if is_opaque else signatures(map(folder.snapshot, PARTS))


def _reads_the_clock(path: Path) -> bool:
    """Whether a model's file calls a time or random function, so that it must always run."""
    with suppress(OSError):
        return path.suffix.lower() in (".sql", ".yml", ".yaml") and bool(
            _READS_THE_CLOCK.search(path.read_bytes())
        )
    return False


def _sqlite_signatures(store: Path) -> object:
    """The signatures of a SQLite store, ignoring the empty write-ahead log that readers create."""
    log = Path(f"{store}-wal")
    with suppress(OSError):
        if log.stat().st_size:
            return signatures([store, log])
    return signatures([store])


# Each gives the stage's input files, and the state of its other stores or None if that is unknown.
_DEPENDENCIES: dict[str, Callable[[Settings], tuple[object, object]]] = {
    REVIEWS_PART: _reviews_inputs,
    ALERTS: _alerts_inputs,
    DELIVERY_PART: _delivery_inputs,
    FLOW_PART: _flow_inputs,
    MODELS: _models_inputs,
    SITE: lambda _: ((), None),
}
