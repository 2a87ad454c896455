"""The format in which `closeout push`, the receiver and live sources deliver facts.

A bundle is one line of JSON. Like all facts, it holds no free text.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal

import msgspec

from pipelines.core.format_names import FACTS_FORMAT
from pipelines.core.json import Json
from pipelines.core.run_values import MAX_LABELS, Edits
from pipelines.producers.adapter import Adapter, Session, make_line_decoder
from pipelines.producers.facts import (
    Call,
    Close,
    Fact,
    Label,
    Labels,
    PushedValues,
    ShortText,
    Span,
    Time,
)
from pipelines.producers.text_columns import remove_prose

FACTS_PER_BUNDLE = 1_000


class Bundle(msgspec.Struct, rename="camel", omit_defaults=True, forbid_unknown_fields=True):
    closeout_facts: Literal[1]
    facts: list[Fact]
    set: Labels | None = None  # The `--set` values for these facts' runs.
    unset: tuple[ShortText, ...] | None = None  # The names of earlier values to remove.
    received_at: Time | None = None

    def __post_init__(self) -> None:
        # A wrong prefix would fail a blocking check, and so hold back everyone's report.
        for fact in self.facts:
            if isinstance(fact, Close) and not (fact.run_id or f"{fact.producer}:").startswith(
                f"{fact.producer}:"
            ):
                raise ValueError("a run's id does not start with its producer")
            if isinstance(fact, Close):  # An older `push` did not do this.
                remove_prose(fact)
            if isinstance(fact, Span) and not fact.trace_id.startswith("otel:"):
                raise ValueError("a trace's id does not start with its producer")

    def received(self, at: int) -> "Bundle":
        """Return a copy with the time of receipt, and both or neither of `set` and `unset`.

        Only old bundles are stored with `set` alone, and there it replaces all earlier values.
        """
        if self.set is None and self.unset is None:
            return msgspec.structs.replace(self, received_at=at)
        return msgspec.structs.replace(
            self, set=self.set or (), unset=self.unset or (), received_at=at
        )

    def sent_by(self, key: str | None, name: str | None, *, is_shared: bool) -> "Bundle":
        """Set every fact's sender in place. A personal token also decides the requester."""
        for fact in self.facts:
            fact.sender, fact.sender_name, fact.is_sender_shared = key, name, is_shared
        if is_shared or not name:
            return self
        for fact in self.facts:
            if isinstance(fact, Close | Call):
                fact.requester = name
            if isinstance(fact, Close):
                fact.labels = _without_requester(fact.labels)
                fact.default_labels = _without_requester(fact.default_labels)
            elif isinstance(fact, Span):
                others = _without_requester(fact.stated)[: 2 * MAX_LABELS - 1]
                fact.stated = tuple(sorted((*others, Label("requester", name))))
            elif isinstance(fact, PushedValues):
                fact.given = _without_requester(fact.given)
        self.set = self.set and _without_requester(self.set)
        return self

    def runs(self) -> frozenset[str]:
        """Return the ids of the bundle's runs and traces."""
        ids = (
            fact.trace_id if isinstance(fact, Span) else fact.run_id
            for fact in self.facts
            if isinstance(fact, Close | Span)
        )
        return frozenset(filter(None, ids))

    def pushed_values(self) -> Iterator[PushedValues]:
        """Yield the bundle's `--set` values for each of its runs, traces and conversations."""
        if self.set is not None and self.received_at:
            # A call that belongs to no run takes the values of its conversation.
            calls = (fact for fact in self.facts if isinstance(fact, Call))
            for subject in sorted(
                self.runs().union(c.conversation for c in calls if c.conversation)
            ):
                values = PushedValues(subject, self.set, self.received_at, self.unset)
                first = self.facts[0]  # The receiver gave all of them the same sender.
                values.sender, values.is_sender_shared = first.sender, first.is_sender_shared
                values.sender_name = first.sender_name
                yield values


def _without_requester(labels: Labels) -> Labels:
    return tuple(label for label in labels if label.name.strip().lower() != "requester")


def make_bundles(facts: Iterable[Fact], edits: Edits | None = None) -> Iterator[Bundle]:
    edits, remaining = edits or {}, iter(facts)
    labels = tuple(Label(name, value) for name, value in edits.items() if value)
    unset = tuple(name for name, value in edits.items() if not value)
    while group := list(islice(remaining, FACTS_PER_BUNDLE)):
        yield Bundle(1, group, labels or None, unset or None)


def as_lines(bundles: Sequence[Bundle]) -> bytes:
    return msgspec.json.Encoder().encode_lines(bundles)


def _is_bundle(record: Json) -> bool:
    return "closeoutFacts" in record


decode_bundle = make_line_decoder(Bundle, _is_bundle)


class _BundleSession(Session):
    def read(self, number: int, line: bytes) -> bool:
        if bundle := decode_bundle(line):
            self.facts += ((number, fact) for fact in (*bundle.facts, *bundle.pushed_values()))
        return bundle is not None


BUNDLES = Adapter(FACTS_FORMAT, _is_bundle, session=_BundleSession)
