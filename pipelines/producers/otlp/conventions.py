"""What a span's attributes mean, by the GenAI, OpenInference and CI/CD conventions."""

from collections.abc import Mapping
from typing import Any, cast

from pipelines.core.given import given_values
from pipelines.core.times import EARLIEST_MS, END_MS
from pipelines.core.vocabulary import OUTCOMES
from pipelines.ingest.problems import BadEventError
from pipelines.producers.adapter import error_word, less_the_cached, repository_in
from pipelines.producers.facts import LONGEST_WORD, MAX_MEASURE, Label, Outcome, Span, Usage

Attributes = Mapping[str, Any]

_OWN = "closeout."
_GEN_AI, _INFERENCE = "gen_ai.usage.", "llm.token_count."
# In the order of `Usage`. The first name found counts: some spans have old and new side by side.
_TOKENS = tuple(
    (*(_GEN_AI + name for name in names), _INFERENCE + other)
    for *names, other in (
        ("input_tokens", "prompt_tokens", "prompt"),
        ("output_tokens", "completion_tokens", "completion"),
        ("cache_read.input_tokens", "cache_read_input_tokens", "prompt_details.cache_read"),
        (
            "cache_write.input_tokens",
            "cache_creation.input_tokens",
            "cache_write_input_tokens",
            "cache_creation_input_tokens",
            "prompt_details.cache_write",
        ),
    )
)
_MODELS = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_AGENTS = ("gen_ai.agent.name", "agent.name", "cicd.pipeline.name")
_CONVERSATIONS = ("gen_ai.conversation.id", "session.id")
_READ = frozenset(
    {
        *(name for names in _TOKENS for name in names),
        *(*_MODELS, *_AGENTS, *_CONVERSATIONS),
        *("gen_ai.operation.name", "openinference.span.kind", "cicd.pipeline.result"),
        *("gen_ai.agent.version", "service.name", "service.version"),
        *("error.type", "exception.type"),
    }
)


def is_read(key: str) -> bool:
    """All other attributes are dropped unseen, prompts and answers among them."""
    return key in _READ or key.startswith((_OWN, "vcs."))


def describe(span: Span, own: Attributes, resource: Attributes, *, has_failed: bool) -> Span:
    """Fill in a span from its attributes. Raises BadEventError."""
    if not all(EARLIEST_MS <= ns // 10**6 < END_MS for ns in (span.start_ns, span.end_ns)):
        raise BadEventError(
            "a span's start or end is not in the years 2000 to 2099, in nanoseconds"
        )
    counts = [_count(own, names) for names in _TOKENS]
    usage = less_the_cached(Usage(_word(own, *_MODELS), *counts))  # type: ignore[arg-type]
    result = (_word(own, "cicd.pipeline.result") or "skip").lower()
    if result != "skip":
        span.role = "pipeline"
    elif _is_agent(own):
        span.role = "agent"
    elif usage.model or usage.tokens:
        span.role = "call"
    span.outcome, span.error_type = _ending(own, result, has_failed=has_failed)
    if span.role in ("agent", "pipeline"):
        span.agent = _word(own, *_AGENTS) or _word(resource, *_AGENTS)
        span.conversation = _word(own, *_CONVERSATIONS)
    if usage.model or usage.tokens:
        span.usage = usage._replace(is_one_call=span.role == "call")
    span.service = _word(resource, "service.name")
    span.service_version = _word(resource, "service.version")
    span.stated = _stated({**resource, **own})
    return span


def _is_agent(own: Attributes) -> bool:
    is_invoked = own.get("gen_ai.operation.name") in ("invoke_agent", "invoke_workflow")
    return is_invoked or str(own.get("openinference.span.kind")).upper() == "AGENT"


def _ending(own: Attributes, result: str, *, has_failed: bool) -> tuple[Outcome | None, str | None]:
    word = error_word(own.get("error.type")) or error_word(own.get("exception.type"))
    if result == "skip":
        return ("error", word) if has_failed else (None, None)
    if result in OUTCOMES:
        return cast(Outcome, result), word
    return "error", error_word(result)


def _stated(attributes: Attributes) -> tuple[Label, ...]:
    owner, name = (_word(attributes, f"vcs.{key}.name") for key in ("owner", "repository"))
    change = _word(attributes, "vcs.change.id") or ""
    typed = {
        "version": _word(attributes, "gen_ai.agent.version"),
        "repository": repository_in(str(attributes.get("vcs.repository.url.full", "")))
        or (f"{owner}/{name}" if owner and name and "/" not in name else name),
        "pullRequest": change
        if change.isdecimal()
        else None,  # Some hosts name a change otherwise.
        **{key.removeprefix(_OWN): v for key, v in attributes.items() if key.startswith(_OWN)},
    }
    try:
        values = given_values({key: value for key, value in typed.items() if value is not None})
    except ValueError:
        raise BadEventError(
            "a closeout.* or vcs.* attribute is too long, one too many, or no pull request's number"
        ) from None
    return tuple(Label(*pair) for pair in values.items())


def _word(attributes: Attributes, *names: str) -> str | None:
    for name in names:
        if (value := attributes.get(name)) is not None and (text := str(value).strip()):
            if len(text) > LONGEST_WORD:
                raise BadEventError(f"{name} is over {LONGEST_WORD} characters")
            return text
    return None


def _count(attributes: Attributes, names: tuple[str, ...]) -> int | None:
    name = next((name for name in names if attributes.get(name) is not None), None)
    if name is None:
        return None
    try:
        number = float(attributes[name])
    except (ValueError, OverflowError):
        number = -1
    if not (0 <= number <= MAX_MEASURE and number.is_integer()) or attributes[name] is True:
        raise BadEventError(f"{name} is not a whole number from 0 to 10^12")
    return int(number)
