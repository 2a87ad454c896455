"""The fact that every bill gives, and the reading of a bill as a whole or not at all."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from pipelines.core.times import EARLIEST_MS, END_MS
from pipelines.ingest.compression import UNPACKING_ERRORS, damaged_archive
from pipelines.ingest.discovery import InputFile
from pipelines.ingest.errors import CANNOT_BE_READ, BadEventError
from pipelines.ingest.prose import sanitize_code
from pipelines.producers.adapter import digest
from pipelines.producers.facts import Time

DAY_MS = 86_400_000
SETTLING_MS = 600_000  # A provider reports usage some minutes late.
MAX_DOLLARS = 10**9
OTHER_CHARGES = "other charges"
_MODEL = re.compile(r"(?=.{1,100}$)[\w.:/@()\[\]-]+( [\w.()-]+){0,5}", re.ASCII)


class Charge(NamedTuple):
    model: str | None  # None if the bill is not split by model.
    billed_usd: float
    included_usd: float  # The value of use that a plan paid for.


class BillDay(Struct, gc=False):
    """One copy of a provider's bill for one UTC day and one scope. `bills` picks among copies."""

    provider: Annotated[str, Meta(description="`anthropic`, `openai` or `cursor`.")]
    organization: Annotated[str | None, Meta(description="The account's id, if the bill has it.")]
    scope: Annotated[
        str | None, Meta(description="A digest of the workspace, project or request, if any.")
    ]
    is_whole_account: Annotated[
        bool, Meta(description="Whether the copy has every scope of the account for this day.")
    ]
    is_partial: Annotated[bool, Meta(description="Whether the copy has only a part of the day.")]
    may_be_cut: Annotated[bool, Meta(description="Whether the file ends with this day.")]
    last_day_at: Annotated[Time, Meta(description="The newest day that has charges in the file.")]
    row_count: Annotated[int, Meta(description="The number of rows that the file has for the day.")]
    copied_at: Annotated[Time, Meta(description="The time of the pull, or else of the file.")]
    copy_digest: Annotated[str, Meta(description="Identifies this day of this file's content.")]
    starts_at: Annotated[Time, Meta(description="The start of the day.")]
    charges: Annotated[tuple[Charge, ...], Meta(description="The dollars for each model.")]


BillResult = BillDay | BadEventError | None


@dataclass
class Day:
    """What an adapter has read of one day."""

    line: int
    provider: str
    starts_at: int
    organization: str | None = None
    pulled_at: int | None = None
    is_whole_account: bool = False
    is_partial: bool = False
    may_be_cut: bool = False
    row_count: int = 0
    # The billed and the included dollars, by scope and model.
    scopes: dict[str | None, dict[str | None, list[float]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(lambda: [0.0, 0.0]))
    )

    def __post_init__(self) -> None:
        self.starts_at -= self.starts_at % DAY_MS

    def add(
        self, scope: str | None, model: str | None, dollars: float, *, is_included: bool = False
    ) -> None:
        if not abs(dollars) <= MAX_DOLLARS:  # Also true of NaN.
            raise BadEventError("an amount is not a number of dollars up to 10^9")
        name = model if model is None or _MODEL.fullmatch(model) else OTHER_CHARGES
        self.scopes[scope][name][is_included] += dollars
        self.row_count += 1

    @property
    def digest(self) -> str:
        lines = [(s, *line) for s, models in self.scopes.items() for line in models.items()]
        return digest(self.starts_at, self.organization, sorted(map(repr, lines)))

    def is_partial_at(self, copied_at: int) -> bool:
        return self.is_partial or copied_at < self.starts_at + DAY_MS + SETTLING_MS

    def facts(self, file_time: int, file_digest: str, last_day_at: int) -> Iterator[BillDay]:
        copied_at = self.pulled_at or file_time
        copy_digest = digest(file_digest, self.digest, self.pulled_at, self.is_partial)
        for scope, models in self.scopes.items():
            charges = (Charge(m, round(usd[0], 9), round(usd[1], 9)) for m, usd in models.items())
            yield BillDay(
                self.provider,
                self.organization and sanitize_code(self.organization),
                scope,
                self.is_whole_account,
                self.is_partial_at(copied_at),
                self.may_be_cut,
                last_day_at,
                self.row_count,
                copied_at,
                copy_digest,
                self.starts_at,
                tuple(sorted(charges, key=lambda charge: charge.model or "")),
            )


def require_dollars(currency: str | None) -> None:
    if (currency or "usd").strip().lower() != "usd":
        raise BadEventError("the currency is not US dollars", currency)


def _complete_empty_days(days: list[Day]) -> None:
    """A day without charges names no organization or scope, so the rest of the file decides."""
    organizations = {day.organization for day in days} - {None}
    is_whole = any(day.is_whole_account for day in days)
    for day in (day for day in days if not day.scopes):
        day.organization = min(organizations, key=str) if len(organizations) == 1 else None
        day.is_whole_account = is_whole or bool(day.pulled_at)
        day.scopes[None if day.is_whole_account else digest()] = {}


def read_bill(
    read_days: Callable[[InputFile], list[Day]], file: InputFile
) -> list[tuple[int, BillResult]]:
    """Return every day of a bill, or else its first error: half a bill would be a wrong figure."""
    try:
        days = read_days(file)
        _complete_empty_days(days)
    except BadEventError as problem:
        problem.reason += ". Nothing in this file was loaded"
        return [(problem.line or 1, problem.detached())]
    except UNPACKING_ERRORS:
        return [(1, damaged_archive(file.path))]
    except FileNotFoundError:
        return []  # Deleted since it was listed.
    except OSError as error:
        return [(1, BadEventError(CANNOT_BE_READ, detail=error.strerror))]
    starts = {day.starts_at for day in days if any(day.scopes.values())} or {EARLIEST_MS}
    last, file_time = max(starts), file.modified_ns // 10**6
    if not last <= file_time < END_MS:  # An archive or a build has reset the file's time.
        file_time = last + DAY_MS + SETTLING_MS
    for day in days:
        # Copying a file renews its time, so an export's newest day may be partial after all.
        day.may_be_cut |= day.starts_at == last > min(starts) and not day.pulled_at
    file_digest = digest(sorted(day.digest for day in days))
    facts = [(day.line, fact) for day in days for fact in day.facts(file_time, file_digest, last)]
    return [*facts] or [(1, None)]
