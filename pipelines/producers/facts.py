"""The format-neutral facts that every adapter yields. Each field is declared only here.

The raw tables, their documentation, and the validation of pushed facts are derived from them.
Where a field has a `name`, that is its key in pushed and received files, which are stored data.
"""

from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, field

from pipelines.core.run_values import MAX_LABEL_LENGTH, MAX_LABELS
from pipelines.core.times import EARLIEST_MS, END_MS

if TYPE_CHECKING:
    from pipelines.warehouse.tables import Holds

MAX_SHORT_TEXT_LENGTH = 300
MAX_MEASURE = 10**12

ShortText = Annotated[str, Meta(max_length=MAX_SHORT_TEXT_LENGTH)]
Id = Annotated[str, Meta(max_length=4 * MAX_SHORT_TEXT_LENGTH, pattern=r"\S")]
Producer = Annotated[str, Meta(pattern=r"\A(?!switchboard\Z)[a-z0-9][a-z0-9_.-]{0,39}\Z")]
Time = Annotated[int, Meta(ge=EARLIEST_MS, lt=END_MS, title="time")]
Nanoseconds = Annotated[int, Meta(ge=EARLIEST_MS * 10**6, lt=END_MS * 10**6)]
Count = Annotated[int, Meta(ge=0, le=MAX_MEASURE)]
Number = Annotated[int, Meta(ge=1, le=MAX_MEASURE)]
Dollars = Annotated[float, Meta(ge=0, le=MAX_MEASURE)]
Outcome = Literal["success", "failure", "error", "timeout", "cancellation"]
Verdict = Literal["approved", "changes_requested", "commented"]


class Label(NamedTuple):
    name: Annotated[str, Meta(min_length=1, max_length=MAX_LABEL_LENGTH)]
    value: Annotated[str, Meta(min_length=1, max_length=MAX_LABEL_LENGTH)]


class Usage(NamedTuple):
    model: ShortText | None = None
    input_tokens: Count | None = None  # Without those read from or written to the cache.
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cache_write_1h_tokens: Count | None = None  # The part of the writes that is kept for an hour.
    cost_usd: Dollars | None = None
    is_one_call: bool = False  # Some rates depend on a call's size, which a total hides.
    # These four select the price, and are stored as the input reported them.
    provider: ShortText | None = None
    speed: ShortText | None = None
    service_tier: ShortText | None = None
    inference_geo: ShortText | None = None
    web_searches: Count | None = None

    @property
    def tokens(self) -> int:
        return sum(filter(None, self[1:5]))


class Review(NamedTuple):
    verdict: Verdict
    head_revision: ShortText | None = None
    findings: Count = 0
    blocking_findings: Count = 0
    major_findings: Count = 0
    minor_findings: Count = 0
    nit_findings: Count = 0


Labels = Annotated[tuple[Label, ...], Meta(max_length=2 * MAX_LABELS)]


def _doc(text: str, holds: "Holds | None" = None) -> Meta:
    return Meta(description=text, extra={"holds": holds})


class _Fact(
    Struct, tag_field="fact", omit_defaults=True, forbid_unknown_fields=True, kw_only=True, gc=False
):
    """The last fields of every fact. The receiver sets them from the request's token."""

    sender: Annotated[ShortText | None, _doc("A key for the token's user, not a name.")] = None
    sender_name: Annotated[ShortText | None, _doc("The token's user.", "person")] = None
    is_sender_shared: Annotated[bool, _doc("Whether many people use that token.")] = False


class Close(_Fact, tag="close", gc=False):
    """A run's ending, or its state so far. One run can have many closes, in any number of files."""

    producer: Annotated[Producer, _doc("The tool or format that the close came from.")]
    run_id: Annotated[
        Id | None, _doc("The run's id. Null if only conversation and time are known.")
    ]
    is_final: Annotated[bool, _doc("Whether no later event can change this ending.")] = False
    progress: Annotated[
        Count, _doc("How far the run got. Of non-final closes, the highest wins.")
    ] = 0
    outcome: Annotated[Outcome | None, _doc("How the run ended. Null until it ends.")] = None
    error_type: Annotated[ShortText | None, _doc("The producer's code for the error.")] = None
    has_optional_outcome: Annotated[bool, _doc("Whether a missing ending is not an error.")] = (
        field(default=False, name="may_end_unsaid")
    )
    requested_at: Annotated[Time | None, _doc("When the run was requested.")] = None
    started_at: Annotated[Time | None, _doc("When the run started.")] = None
    seen_at: Annotated[Time | None, _doc("When the run finished or was last active.")] = None
    duration_ms: Annotated[Count | None, _doc("The duration that the input reports.")] = None
    attempt: Annotated[Number | None, _doc("The attempt number, from 1.")] = None
    agent: Annotated[ShortText | None, _doc("The agent that the input names.")] = None
    default_agent: Annotated[
        ShortText | None, _doc("The agent to use if none is named or set.")
    ] = None
    model: Annotated[ShortText | None, _doc("The run's main model.")] = None
    repository: Annotated[ShortText | None, _doc("The repository that the run worked on.")] = None
    pull_request: Annotated[Number | None, _doc("The number of the run's pull request.")] = None
    requester: Annotated[ShortText | None, _doc("The person who started the run.", "person")] = None
    surface: Annotated[ShortText | None, _doc("Where the run was started from.")] = None
    task: Annotated[ShortText | None, _doc("The task that the run worked on.")] = None
    labels: Annotated[Labels, _doc("The labels in the input.", "labels")] = ()
    default_labels: Annotated[Labels, _doc("Labels that `--set` can replace.", "labels")] = ()
    review: Annotated[Review | None, _doc("The verdict and findings of a review.")] = None
    usage: Annotated[tuple[Usage, ...], _doc("The run's total usage. Wins over its calls.")] = ()
    running_total: Annotated[tuple[Usage, ...], _doc("The conversation's usage so far.")] = ()
    min_tokens: Annotated[
        Count | None, _doc("The run's own part of the running total is at least this many tokens.")
    ] = field(default=None, name="least_tokens")
    conversation: Annotated[Id | None, _doc("The id of the session or thread.")] = None
    included_call_ids: Annotated[
        tuple[Id, ...], _doc("Ids of calls and runs that are part of this run.")
    ] = field(default=(), name="covers")
    duplicate_scope: Annotated[
        Literal["one_run", "conversation"] | None,
        _doc("Which runs may describe the same work: one run of its conversation, or all of them."),
    ] = field(default=None, name="retells")
    unread: Annotated[
        tuple[ShortText, ...], _doc("Unread keys that look like tokens or cost.")
    ] = ()
    row_start: Annotated[
        ShortText | None, _doc("A digest of a table row without its last cell.")
    ] = None
    may_be_cut: Annotated[
        bool, _doc("Whether the file ends mid-row, so the last cell may be cut.")
    ] = False
    reading: Annotated[ShortText | None, _doc("A fingerprint of the file's read options.")] = None
    file_modified_at: Annotated[Time | None, _doc("The file's time, for a close with none.")] = None
    content_digest: Annotated[
        ShortText | None, _doc("Distinguishes two runs with the same id.")
    ] = None
    origin: Annotated[ShortText | None, _doc("A digest of the run's first file and line.")] = None
    ci_attempt: Annotated[
        Id | None, _doc("The run id of the workflow attempt that this output came from.")
    ] = None
    log_event: Annotated[
        Literal["prompt", "command", "model"] | None,
        _doc("The kind of OpenTelemetry log event that the close came from."),
    ] = None
    branch: Annotated[ShortText | None, _doc("The git branch that it worked on.", "branch")] = None
    default_repository: Annotated[
        ShortText | None, _doc("The repository to use if none is named or set.")
    ] = None


class Call(_Fact, tag="call", gc=False):
    """The tokens of one model call. If a call has several copies, the largest counts."""

    call_id: Annotated[Id, _doc("Identifies the call, together with `request_id`.")]
    usage: Annotated[Usage, _doc("The call's model and tokens.")]
    request_id: Annotated[ShortText | None, _doc("The provider's id for the request.")] = None
    run_id: Annotated[Id | None, _doc("The call's run, or an id that the run includes.")] = None
    conversation: Annotated[
        Id | None, _doc("With `called_at`, finds the run if `run_id` is null.")
    ] = None
    called_at: Annotated[Time | None, _doc("When the model answered.")] = None
    is_last_resort: Annotated[
        bool, _doc("Whether it counts only if its run has no other calls.")
    ] = False
    may_share_id: Annotated[bool, _doc("Whether a gateway may reuse the id for other calls.")] = (
        False
    )
    forked_from: Annotated[
        Id | None, _doc("The parent conversation, whose call this may copy.")
    ] = None
    first_line_id: Annotated[
        ShortText | None, _doc("Distinguishes responses that share an id.")
    ] = None
    log_thread: Annotated[
        Literal["main", "other"] | None,
        _doc("For a call from OpenTelemetry logs, whether the prompt's main thread made it."),
    ] = None
    requester: Annotated[ShortText | None, _doc("Who pays if the call has no run.", "person")] = (
        None
    )
    thread: Annotated[
        ShortText | None, _doc("The subagent that made the call, which has a context of its own.")
    ] = None


class Span(_Fact, tag="span", gc=False):
    """One span of a trace. Which spans are runs is decided once the trace is assembled."""

    trace_id: Annotated[Id, _doc("The trace's id, as `producer:id`.")]
    span_id: Annotated[ShortText, _doc("The span's id, unique in its trace.")]
    start_ns: Annotated[Nanoseconds, _doc("The start, in nanoseconds since the Unix epoch.")]
    end_ns: Annotated[Nanoseconds, _doc("The end, in nanoseconds since the Unix epoch.")]
    parent_id: Annotated[ShortText | None, _doc("The parent span's id. Null for a root.")] = None
    has_remote_parent: Annotated[bool, _doc("Whether the parent is in another process.")] = False
    role: Annotated[
        Literal["agent", "turn", "pipeline", "call"] | None,
        _doc("The kind of work that the span covers."),
    ] = None
    outcome: Annotated[Outcome | None, _doc("How the span ended. Null on success.")] = None
    error_type: Annotated[ShortText | None, _doc("The producer's code for the error.")] = None
    agent: Annotated[ShortText | None, _doc("The name of an agent or a pipeline.")] = None
    service: Annotated[ShortText | None, _doc("The service that emitted the span.")] = None
    service_version: Annotated[ShortText | None, _doc("The version of that service.")] = None
    conversation: Annotated[ShortText | None, _doc("The id of the session or thread.")] = None
    usage: Annotated[Usage | None, _doc("Model and tokens, which other spans may repeat.")] = None
    stated: Annotated[Labels, _doc("Fields and labels, named as for `--set`.", "labels")] = ()
    response_id: Annotated[ShortText | None, _doc("The provider's id for the model's answer.")] = (
        None
    )
    request_id: Annotated[ShortText | None, _doc("The provider's id for the request.")] = None
    unread: Annotated[tuple[ShortText, ...], _doc("Unread attributes like tokens or cost.")] = ()
    extra_usage: Annotated[tuple[Usage, ...], _doc("Billed work that `usage` leaves out.")] = ()
    revision: Annotated[Number, _doc("The adapter's version. The highest version's copy wins.")] = 1


class PullRequest(_Fact, tag="pull_request", gc=False):
    """A pull request's state at one time."""

    repository: Annotated[Id, _doc("The repository, as `owner/name`.")]
    number: Annotated[Number, _doc("The pull request's number.")]
    updated_at: Annotated[Time, _doc("When the pull request last changed. The latest state wins.")]
    created_at: Annotated[Time | None, _doc("When it was opened.")] = None
    closed_at: Annotated[Time | None, _doc("When it was closed.")] = None
    merged_at: Annotated[Time | None, _doc("When it was merged.")] = None
    author: Annotated[ShortText | None, _doc("Who opened it.", "person")] = None
    base_branch: Annotated[ShortText | None, _doc("The branch that it merges into.", "branch")] = (
        None
    )
    head_revision: Annotated[ShortText | None, _doc("Its last commit.")] = None
    merge_revision: Annotated[ShortText | None, _doc("The commit that merged it.")] = None
    reverts_number: Annotated[Number | None, _doc("The pull request that it reverts.")] = None
    reverts_revision: Annotated[ShortText | None, _doc("The commit that it reverts.")] = None
    head_branch: Annotated[ShortText | None, _doc("The branch with its commits.", "branch")] = None
    head_repository: Annotated[
        ShortText | None, _doc("The fork that holds the head branch, if any.", "branch")
    ] = None
    default_branch: Annotated[
        ShortText | None, _doc("The repository's default branch.", "branch")
    ] = None


class Listing(_Fact, tag="listing", gc=False):
    """One page of a list of runs, with the length of the whole list."""

    repository: Annotated[ShortText | None, _doc("The repository whose runs are listed.")]
    total: Annotated[Count, _doc("The number of runs on all pages together.")]
    run_ids: Annotated[tuple[Id, ...], _doc("The runs on this page, ended or not.")]


class PushedValues(_Fact, tag="given", gc=False):
    """The `closeout push --set` values for a run or trace. For each name, the latest value wins."""

    subject: Annotated[Id, _doc("The id of a run, a trace or a conversation.")]
    given: Annotated[Labels, _doc("The fields and labels that were set.", "labels")]
    given_at: Annotated[Time, _doc("When the values were received.")]
    removed: Annotated[
        tuple[ShortText, ...] | None,
        _doc("Names that `--unset` removed. Null when the push replaced every earlier value."),
    ] = None


class DroppedLogs(_Fact, tag="dropped_logs", gc=False):
    """A count of one batch's OpenTelemetry log records from a tool that Closeout does not read."""

    service: Annotated[ShortText | None, _doc("The service that emitted the records.")]
    records: Annotated[Count, _doc("The number of records.")]
    seen_at: Annotated[Time | None, _doc("The time of the latest record.")]
    times_digest: Annotated[ShortText, _doc("Distinguishes a new batch from one sent again.")]


Fact = Close | Call | Span | PullRequest | Listing | PushedValues | DroppedLogs
