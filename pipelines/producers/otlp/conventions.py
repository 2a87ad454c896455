"""What a span's attributes mean, by the GenAI, OpenInference and CI/CD conventions."""

import re
from typing import cast

from pipelines.core.run_values import normalise_values
from pipelines.core.vocabulary import OUTCOMES
from pipelines.ingest.errors import BadEventError
from pipelines.ingest.prose import is_prose, sanitize_name, text_digest
from pipelines.producers.adapter import digest, error_code, repository_in
from pipelines.producers.facts import LONGEST_WORD, Label, Outcome, Span, Usage
from pipelines.producers.otlp import usage
from pipelines.producers.otlp.attributes import Attributes

# Raise this when the same span gives another fact, so that its new copy replaces the stored one.
REVISION = 2

_OWN = "closeout."
_AGENTS = ("gen_ai.agent.name", "agent.name", "cicd.pipeline.name")
_CONVERSATIONS = ("gen_ai.conversation.id", "session.id")
_RESPONSE_IDS = ("gen_ai.response.id", "ai.response.id")
_READ = usage.NAMES | {
    *(*_AGENTS, *_CONVERSATIONS, *_RESPONSE_IDS),
    *("gen_ai.operation.name", "openinference.span.kind", "cicd.pipeline.result"),
    *("gen_ai.agent.version", "service.name", "service.version", "error.type", "exception.type"),
    *("anthropic.request.id", "request_id", "success"),
}
_READ_PREFIXES = (_OWN, "vcs.", *usage.PREFIXES)

_CLAUDE_CODE_TURN, _CLAUDE_CODE_REQUEST = "claude_code.interaction", "claude_code.llm_request"
_WEB_SEARCH = "anthropic.tool_use web_search"  # The Claude API's span for one billed search.
# Operations that name a model without running it.
_NO_INFERENCE = re.compile(
    r"count_?tokens|input_?tokens\.count|\btokenize\b|^create_agent|^anthropic\.sessions\.",
    re.IGNORECASE,
)


def is_read(key: str) -> bool:
    """All other attributes are dropped unseen, prompts and answers among them."""
    return key in _READ or key.startswith(_READ_PREFIXES)


def describe(span: Span, name: str, own: Attributes, resource: Attributes) -> Span:
    """Fill in a span from its name and attributes. Raises BadEventError."""
    result = (own.word("cicd.pipeline.result") or "skip").lower()
    if result != "skip":
        span.role = "pipeline"
        span.outcome = cast(Outcome, result) if result in OUTCOMES else "error"
    elif name == _CLAUDE_CODE_TURN:
        span.role = "turn"
    elif _is_agent(own):
        span.role = "agent"
    if span.outcome:
        word = error_code(own.get("error.type")) or error_code(own.get("exception.type"))
        span.error_type = word if result in ("skip", *OUTCOMES) else error_code(result)
    if span.role:
        span.agent = own.word(*_AGENTS) or resource.word(*_AGENTS)
        span.conversation = _first_id(own, *_CONVERSATIONS)
    # An SDK's method, such as `messages.count_tokens`, says more than a wrapper's `chat`.
    operation = str(own.get("gen_ai.operation.name") or name)
    is_free = _NO_INFERENCE.search(operation) or ("." in name and _NO_INFERENCE.search(name))
    if span.role or not is_free:
        _describe_usage(span, name, own)
    if name == _CLAUDE_CODE_REQUEST:
        _describe_claude_code_request(span, own)
    span.service = resource.word("service.name")
    span.service_version = resource.word("service.version")
    span.stated = _stated(Attributes(resource | own))
    return span


def _describe_usage(span: Span, name: str, own: Attributes) -> None:
    span.unread = usage.unread_numbers(own)
    if name == _WEB_SEARCH and span.outcome is None:
        span.usage = Usage(web_searches=1, is_one_call=True)
        return
    main, *extra = usage.read_usage(own, is_claude_code=name == _CLAUDE_CODE_REQUEST)
    if not (main.model or main.tokens or main.cost_usd or extra):
        return
    span.role = span.role or "call"
    span.usage = main._replace(is_one_call=span.role == "call")
    span.extra_usage = tuple(one._replace(is_one_call=span.role == "call") for one in extra)
    if span.role == "call":
        span.response_id = _first_id(own, *_RESPONSE_IDS)
        span.request_id = _first_id(own, "anthropic.request.id")


def _describe_claude_code_request(span: Span, own: Attributes) -> None:
    span.request_id = _first_id(own, "request_id")
    if span.outcome or str(own.get("success")).lower() == "false":
        span.outcome, span.error_type = "error", span.error_type or "api_error"
    # Outside a prompt it is background work, such as naming the session: spend, but no run.
    span.role = "call" if span.parent_id else None


def _first_id(attributes: Attributes, *names: str) -> str | None:
    """Some gateways pack a whole record into an id, which is then kept as a digest."""
    text = attributes.text(*names)
    if text and len(text) > LONGEST_WORD:
        return digest(text)
    return text_digest(text) if text and is_prose(text) else text


def _is_agent(own: Attributes) -> bool:
    is_invoked = own.get("gen_ai.operation.name") in ("invoke_agent", "invoke_workflow")
    return is_invoked or str(own.get("openinference.span.kind")).upper() == "AGENT"


def _stated(attributes: Attributes) -> tuple[Label, ...]:
    owner, name = (attributes.word(f"vcs.{key}.name") for key in ("owner", "repository"))
    change = attributes.word("vcs.change.id") or ""
    typed = {
        "version": attributes.word("gen_ai.agent.version"),
        "repository": repository_in(str(attributes.get("vcs.repository.url.full", "")))
        or (f"{owner}/{name}" if owner and name and "/" not in name else name),
        "pullRequest": change if change.isdecimal() else None,  # Some hosts use other ids.
        **{key.removeprefix(_OWN): v for key, v in attributes.items() if key.startswith(_OWN)},
    }
    try:
        values = normalise_values({key: value for key, value in typed.items() if value is not None})
    except ValueError:
        raise BadEventError(
            "a closeout.* or vcs.* attribute is too long, one too many, or no pull request's number"
        ) from None
    return tuple(Label(name, sanitize_name(value)) for name, value in values.items())
