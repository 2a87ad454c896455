"""Interprets span attributes by the GenAI, OpenInference and CI/CD conventions."""

import re
from typing import cast

from pipelines.core.run_values import MAX_LABEL_LENGTH, normalise_values
from pipelines.core.vocabulary import OUTCOMES
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import is_prose, sanitize_name, text_digest
from pipelines.producers.adapter import branch_name, digest, error_code, repository_from_url
from pipelines.producers.facts import MAX_SHORT_TEXT_LENGTH, Label, Outcome, Span, Usage
from pipelines.producers.otlp import usage
from pipelines.producers.otlp.attributes import Attributes

# Increase this when a span is interpreted differently, so that reloading replaces stored copies.
REVISION = 2

_CLOSEOUT_PREFIX = "closeout."
_AGENTS = ("gen_ai.agent.name", "agent.name", "cicd.pipeline.name")
_CONVERSATIONS = ("gen_ai.conversation.id", "session.id")
_RESPONSE_IDS = ("gen_ai.response.id", "ai.response.id")
_READ_NAMES = usage.NAMES | {
    *(*_AGENTS, *_CONVERSATIONS, *_RESPONSE_IDS),
    *("gen_ai.operation.name", "openinference.span.kind", "cicd.pipeline.result"),
    *("gen_ai.agent.version", "service.name", "service.version", "error.type", "exception.type"),
    *("anthropic.request.id", "request_id", "success"),
}
_READ_PREFIXES = (_CLOSEOUT_PREFIX, "vcs.", *usage.PREFIXES)

_CLAUDE_CODE_TURN, _CLAUDE_CODE_REQUEST = "claude_code.interaction", "claude_code.llm_request"
_WEB_SEARCH = "anthropic.tool_use web_search"  # The Claude API's span for one billed search.
# Operations that name a model without running it.
_NO_INFERENCE = re.compile(
    r"count_?tokens|input_?tokens\.count|\btokenize\b|^create_agent|^anthropic\.sessions\.",
    re.IGNORECASE,
)


def is_read(key: str) -> bool:
    """Whether Closeout reads this attribute. All others, including prompts, are dropped."""
    return key in _READ_NAMES or key.startswith(_READ_PREFIXES)


def fill_span(span: Span, name: str, attrs: Attributes, resource: Attributes) -> Span:
    """Fill in a span from its name and attributes. Raises BadEventError."""
    result = (attrs.short_name("cicd.pipeline.result") or "skip").lower()
    if result != "skip":
        span.role = "pipeline"
        span.outcome = cast(Outcome, result) if result in OUTCOMES else "error"
    elif name == _CLAUDE_CODE_TURN:
        span.role = "turn"
    elif _is_agent(attrs):
        span.role = "agent"
    if span.outcome:
        error_type = error_code(attrs.get("error.type")) or error_code(attrs.get("exception.type"))
        span.error_type = error_type if result in ("skip", *OUTCOMES) else error_code(result)
    if span.role:
        span.agent = attrs.short_name(*_AGENTS) or resource.short_name(*_AGENTS)
        span.conversation = first_id(attrs, *_CONVERSATIONS)
    # An SDK's method, such as `messages.count_tokens`, is more exact than a wrapper's `chat`.
    operation = str(attrs.get("gen_ai.operation.name") or name)
    is_free = _NO_INFERENCE.search(operation) or ("." in name and _NO_INFERENCE.search(name))
    if span.role or not is_free:
        _fill_usage(span, name, attrs)
    if name == _CLAUDE_CODE_REQUEST:
        _fill_claude_code_request(span, attrs)
    span.service = resource.short_name("service.name")
    span.service_version = resource.short_name("service.version")
    span.stated = run_values(Attributes(resource | attrs))
    return span


def _fill_usage(span: Span, name: str, attrs: Attributes) -> None:
    span.unread = usage.unread_numbers(attrs)
    if name == _WEB_SEARCH and span.outcome is None:
        span.usage = Usage(web_searches=1, is_one_call=True)
        return
    main, *extra = usage.read_usage(attrs, is_claude_code=name == _CLAUDE_CODE_REQUEST)
    if not (main.model or main.tokens or main.cost_usd or extra):
        return
    span.role = span.role or "call"
    span.usage = main._replace(is_one_call=span.role == "call")
    span.extra_usage = tuple(item._replace(is_one_call=span.role == "call") for item in extra)
    if span.role == "call":
        span.response_id = first_id(attrs, *_RESPONSE_IDS)
        span.request_id = first_id(attrs, "anthropic.request.id")


def _fill_claude_code_request(span: Span, attrs: Attributes) -> None:
    span.request_id = first_id(attrs, "request_id")
    if span.outcome or str(attrs.get("success")).lower() == "false":
        span.outcome, span.error_type = "error", span.error_type or "api_error"
    # A request without a parent is background work, such as naming the session, not a run.
    span.role = "call" if span.parent_id else None


def first_id(attributes: Attributes, *names: str) -> str | None:
    """Return the first id present, hashed if it is long or prose. Some gateways send a record."""
    text = attributes.text(*names)
    if text and len(text) > MAX_SHORT_TEXT_LENGTH:
        return digest(text)
    return text_digest(text) if text and is_prose(text) else text


def _is_agent(attrs: Attributes) -> bool:
    is_invoked = attrs.get("gen_ai.operation.name") in ("invoke_agent", "invoke_workflow")
    return is_invoked or str(attrs.get("openinference.span.kind")).upper() == "AGENT"


def run_values(attributes: Attributes) -> tuple[Label, ...]:
    """Return the run fields and labels from `closeout.*`, `vcs.*` and the agent's version."""
    owner, name = (attributes.short_name(f"vcs.{key}.name") for key in ("owner", "repository"))
    change = attributes.short_name("vcs.change.id") or ""
    is_tag = attributes.get("vcs.ref.head.type") == "tag"
    branch = None if is_tag else branch_name(attributes.get("vcs.ref.head.name"))
    raw_values = {
        "version": attributes.short_name("gen_ai.agent.version"),
        "repository": repository_from_url(str(attributes.get("vcs.repository.url.full", "")))
        or (f"{owner}/{name}" if owner and name and "/" not in name else name),
        "branch": branch if len(branch or "") <= MAX_LABEL_LENGTH else None,
        "pullRequest": change if change.isdecimal() else None,  # Some hosts use other ids.
        **{
            key.removeprefix(_CLOSEOUT_PREFIX): v
            for key, v in attributes.items()
            if key.startswith(_CLOSEOUT_PREFIX)
        },
    }
    try:
        values = normalise_values(
            {key: value for key, value in raw_values.items() if value is not None}
        )
    except ValueError:
        raise BadEventError(
            "a closeout.* or vcs.* attribute is too long, one too many, or no pull request's number"
        ) from None
    return tuple(Label(name, sanitize_name(value)) for name, value in values.items())
