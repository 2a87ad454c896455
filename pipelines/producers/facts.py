"""The neutral facts that every adapter yields. Each field is declared here alone.

The raw tables, their documentation, and the check of what `closeout push` sends follow from it.
Where a field has a `name`, that is its key in pushed and received files, which are stored data.
"""

from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, field

from pipelines.core.run_values import LONGEST_LABEL, MOST_LABELS
from pipelines.core.times import EARLIEST_MS, END_MS

if TYPE_CHECKING:
    from pipelines.warehouse.tables import Holds

LONGEST_WORD = 300
MAX_MEASURE = 10**12

Word = Annotated[str, Meta(max_length=LONGEST_WORD)]
Id = Annotated[str, Meta(max_length=4 * LONGEST_WORD, pattern=r"\S")]
Producer = Annotated[str, Meta(pattern=r"\A(?!switchboard\Z)[a-z0-9][a-z0-9_.-]{0,39}\Z")]
Time = Annotated[int, Meta(ge=EARLIEST_MS, lt=END_MS, title="time")]
Nanoseconds = Annotated[int, Meta(ge=EARLIEST_MS * 10**6, lt=END_MS * 10**6)]
Count = Annotated[int, Meta(ge=0, le=MAX_MEASURE)]
Number = Annotated[int, Meta(ge=1, le=MAX_MEASURE)]
Dollars = Annotated[float, Meta(ge=0, le=MAX_MEASURE)]
Outcome = Literal["success", "failure", "error", "timeout", "cancellation"]
Verdict = Literal["approved", "changes_requested", "commented"]


class Label(NamedTuple):
    name: Annotated[str, Meta(min_length=1, max_length=LONGEST_LABEL)]
    value: Annotated[str, Meta(min_length=1, max_length=LONGEST_LABEL)]


class Usage(NamedTuple):
    model: Word | None = None
    input_tokens: Count | None = None  # Without those read from or written to the cache.
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_write_1h_tokens: Count | None = None  # The part of the writes that is kept for an hour.
    cost_usd: Dollars | None = None
    is_one_call: bool = False  # Some rates depend on a call's size, which a total hides.
    # These four choose the rate, and are kept as they were stated.
    provider: Word | None = None
    speed: Word | None = None
    service_tier: Word | None = None
    inference_geo: Word | None = None
    web_searches: Count | None = None

    @property
    def tokens(self) -> int:
        return sum(filter(None, self[1:5]))


class Review(NamedTuple):
    verdict: Verdict
    head_revision: Word | None = None
    findings: Count = 0
    blocking_findings: Count = 0
    major_findings: Count = 0
    minor_findings: Count = 0
    nit_findings: Count = 0


Labels = Annotated[tuple[Label, ...], Meta(max_length=2 * MOST_LABELS)]


def _doc(text: str, holds: "Holds | None" = None) -> Meta:
    return Meta(description=text, extra={"holds": holds})


class _Fact(Struct, tag_field="fact", omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class Close(_Fact, tag="close", gc=False):
    """A run ended thus, or had got this far. One run can have many, in any number of files."""

    producer: Annotated[Producer, _doc("Whose format it came in.")]
    run_id: Annotated[Id | None, _doc("Null when only the conversation and the time are known.")]
    is_final: Annotated[bool, _doc("Nothing that follows can change this ending.")] = False
    progress: Annotated[Count, _doc("Of two that are not final, the further one stands.")] = 0
    outcome: Annotated[Outcome | None, _doc("Null while it has not ended.")] = None
    error_type: Annotated[Word | None, _doc("The producer's word for what went wrong.")] = None
    has_optional_outcome: Annotated[bool, _doc("A run that never ends is not an error.")] = field(
        default=False, name="may_end_unsaid"
    )
    requested_at: Annotated[Time | None, _doc("When it was asked for.")] = None
    started_at: Annotated[Time | None, _doc("When it began.")] = None
    seen_at: Annotated[Time | None, _doc("Its finish, or else its last sign of life.")] = None
    duration_ms: Annotated[Count | None, _doc("As stated.")] = None
    attempt: Annotated[Number | None, _doc("As stated.")] = None
    agent: Annotated[Word | None, _doc("As stated.")] = None
    default_agent: Annotated[Word | None, _doc("Stands unless another is given.")] = None
    model: Annotated[Word | None, _doc("Its main model, as stated.")] = None
    repository: Annotated[Word | None, _doc("As stated.")] = None
    pull_request: Annotated[Number | None, _doc("As stated.")] = None
    requester: Annotated[Word | None, _doc("As stated.", "person")] = None
    surface: Annotated[Word | None, _doc("As stated.")] = None
    task: Annotated[Word | None, _doc("As stated.")] = None
    labels: Annotated[Labels, _doc("As stated.", "labels")] = ()
    default_labels: Annotated[Labels, _doc("They stand unless others are given.", "labels")] = ()
    review: Annotated[Review | None, _doc("Its verdict and findings.")] = None
    usage: Annotated[tuple[Usage, ...], _doc("Its whole bill, which stands over its calls.")] = ()
    running_total: Annotated[tuple[Usage, ...], _doc("Its conversation's bill so far.")] = ()
    min_tokens: Annotated[
        Count | None, _doc("The run's own part of the running total is at least this many tokens.")
    ] = field(default=None, name="least_tokens")
    conversation: Annotated[Id | None, _doc("The session or thread.")] = None
    included_call_ids: Annotated[
        tuple[Id, ...], _doc("Ids of calls and runs that are part of this run.")
    ] = field(default=(), name="covers")
    duplicate_scope: Annotated[
        Literal["one_run", "conversation"] | None,
        _doc("Which runs may describe the same work: one run of its conversation, or all of them."),
    ] = field(default=None, name="retells")
    unread: Annotated[tuple[Word, ...], _doc("Keys that look like tokens or cost.")] = ()
    row_start: Annotated[Word | None, _doc("A digest of a table's row, less its last cell.")] = None
    may_be_cut: Annotated[bool, _doc("Its file ends in that last cell.")] = False
    reading: Annotated[Word | None, _doc("The fingerprint of the options it was read with.")] = None
    file_modified_at: Annotated[Time | None, _doc("Stands in where it has no time.")] = None
    content_digest: Annotated[Word | None, _doc("Tells apart two runs that have one id.")] = None
    origin: Annotated[Word | None, _doc("A digest of the file and line where it began.")] = None


class Call(_Fact, tag="call", gc=False):
    """These tokens, for this model. Of several copies, the largest counts."""

    call_id: Annotated[Id, _doc("With `request_id`, what tells one call from another.")]
    usage: Annotated[Usage, _doc("The model and its tokens.")]
    request_id: Annotated[Word | None, _doc("As stated.")] = None
    run_id: Annotated[Id | None, _doc("Its run, or an id that its run includes.")] = None
    conversation: Annotated[Id | None, _doc("With the time, finds a run that is not named.")] = None
    called_at: Annotated[Time | None, _doc("When it was answered.")] = None
    is_last_resort: Annotated[bool, _doc("It counts only in a run with no other calls.")] = False
    may_share_id: Annotated[bool, _doc("A gateway may give other calls the same id.")] = False
    forked_from: Annotated[Id | None, _doc("The conversation whose call this may repeat.")] = None
    first_line_id: Annotated[Word | None, _doc("Tells apart responses that share an id.")] = None


class Span(_Fact, tag="span", gc=False):
    """A stretch of work inside another. Which are runs shows once their trace is together."""

    trace_id: Annotated[Id, _doc("The trace, after its producer and a colon.")]
    span_id: Annotated[Word, _doc("Unique in the trace.")]
    start_ns: Annotated[Nanoseconds, _doc("Since the epoch.")]
    end_ns: Annotated[Nanoseconds, _doc("Since the epoch.")]
    parent_id: Annotated[Word | None, _doc("Null for a root.")] = None
    has_remote_parent: Annotated[bool, _doc("Its parent is in another process.")] = False
    role: Annotated[Literal["agent", "turn", "pipeline", "call"] | None, _doc("What it is.")] = None
    outcome: Annotated[Outcome | None, _doc("Null when it went well.")] = None
    error_type: Annotated[Word | None, _doc("The producer's word for what went wrong.")] = None
    agent: Annotated[Word | None, _doc("The name of an agent or a pipeline.")] = None
    service: Annotated[Word | None, _doc("The process that it ran in.")] = None
    service_version: Annotated[Word | None, _doc("As stated.")] = None
    conversation: Annotated[Word | None, _doc("As stated.")] = None
    usage: Annotated[Usage | None, _doc("Its model and tokens, which may repeat others'.")] = None
    stated: Annotated[Labels, _doc("Fields and labels, named as for `--set`.", "labels")] = ()
    response_id: Annotated[Word | None, _doc("The provider's id for the model's answer.")] = None
    request_id: Annotated[Word | None, _doc("The provider's id for the request.")] = None
    unread: Annotated[tuple[Word, ...], _doc("Attributes that look like tokens or cost.")] = ()
    extra_usage: Annotated[tuple[Usage, ...], _doc("Billed work that `usage` leaves out.")] = ()
    revision: Annotated[Number, _doc("The adapter's version. A later one's copy wins.")] = 1


class PullRequest(_Fact, tag="pull_request", gc=False):
    """A pull request as it stood at one time."""

    repository: Annotated[Id, _doc("`owner/name`.")]
    number: Annotated[Number, _doc("Its number.")]
    updated_at: Annotated[Time, _doc("The latest one stands.")]
    created_at: Annotated[Time | None, _doc("When it was opened.")] = None
    closed_at: Annotated[Time | None, _doc("When it was closed.")] = None
    merged_at: Annotated[Time | None, _doc("When it was merged.")] = None
    author: Annotated[Word | None, _doc("Who opened it.", "person")] = None
    base_branch: Annotated[Word | None, _doc("Where it is to be merged.")] = None
    head_revision: Annotated[Word | None, _doc("Its last commit.")] = None
    merge_revision: Annotated[Word | None, _doc("The commit that merged it.")] = None
    reverts_number: Annotated[Number | None, _doc("The pull request that it reverts.")] = None
    reverts_revision: Annotated[Word | None, _doc("The commit that it reverts.")] = None


class Listing(_Fact, tag="listing", gc=False):
    """One page of a list of runs, which says how long the whole list is."""

    repository: Annotated[Word | None, _doc("As stated.")]
    total: Annotated[Count, _doc("The number of runs on all pages together.")]
    run_ids: Annotated[tuple[Id, ...], _doc("The runs on this page, ended or not.")]


class PushedValues(_Fact, tag="given", gc=False):
    """What `closeout push --set` said of a run or a trace. For each name, the latest value wins."""

    subject: Annotated[Id, _doc("A run's id, or a trace's.")]
    given: Annotated[Labels, _doc("The fields and labels.", "labels")]
    given_at: Annotated[Time, _doc("When it was received.")]
    removed: Annotated[
        tuple[Word, ...] | None,
        _doc("Names that `--unset` removed. Null when the push replaced every earlier value."),
    ] = None


Fact = Close | Call | Span | PullRequest | Listing | PushedValues
