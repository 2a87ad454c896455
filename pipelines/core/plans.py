"""Settings that say what is paid: subscription plans, and discounts on list prices."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from pipelines.core.section import Section
from pipelines.core.text import normalise_name

# Those that the macro `with_payer` can name.
PROVIDERS = (
    *("anthropic", "anthropic-priority", "openai", "cursor", "copilot", "google"),
    *("bedrock", "vertex", "azure", "openrouter", "other"),
)


class Plan(Section, frozen=True):
    dollars_a_month: Annotated[float, Meta(ge=0, le=1e6)]
    agents: Annotated[tuple[str, ...], Meta(min_length=1)]


class Cost(Section, frozen=True):
    price_list: bool = True
    discount: Mapping[str, float] = {}

    def __post_init__(self) -> None:
        for provider, share in self.discount.items():
            if provider not in PROVIDERS:
                raise ValueError(f"discount names `{provider}`, not one of {', '.join(PROVIDERS)}")
            if not 0 <= share < 1:
                raise ValueError(f"discount is {share:g}; give a share below 1, such as 0.15")

    def discounted(self, provider: str, list_dollars: float) -> float:
        return list_dollars * (1 - self.discount.get(provider, 0))


def plan_rows(plans: Mapping[str, Plan]) -> list[tuple[str, float, list[str]]]:
    """Return the rows of the table ``plans``, in order."""
    return sorted(
        (normalise_name(name), plan.dollars_a_month, sorted(set(map(normalise_name, plan.agents))))
        for name, plan in plans.items()
    )


def check_plan_names(plans: dict[str, Plan]) -> None:
    names = {normalise_name(name) for name in plans}
    if len(names) < len(plans) or any(";" in name or not name for name in names):
        raise ValueError("each of [plans] needs a name of its own in any letter case, without `;`")
