"""The questions about spend. Each entry becomes a command, a page, a JSON route and an MCP tool.

An entry's code is found by its name, and imported only when the question is asked:

- ``report/spending/NAME`` has ``NAME(snapshot, settings, scope)`` and the result's TypedDict.
- ``answers/spending/NAME`` has ``NAME_page(result, links, settings)``.
"""

from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # `closeout --help` reads the list, and must not wait for these.
    from pipelines.answers.links import Links
    from pipelines.answers.widgets import Page
    from pipelines.core.settings import Settings
    from pipelines.report.scope import Selection

SPEND_PATH = "/spend"
WHY_PATH = f"{SPEND_PATH}/why"


@dataclass(frozen=True)
class Question:
    name: str  # The command.
    shape_name: str  # The result's TypedDict, which extends `ReportedScope`.
    title: str  # On the Spend tab.
    tool: str  # The MCP tool.
    description: str  # For --help, OpenAPI and MCP.
    is_for_senders: bool = False  # It can be answered from one person's runs alone.

    @property
    def path(self) -> str:
        return f"{SPEND_PATH}/{self.name}"

    @property
    def shape(self) -> Any:
        return resolve_name(f"pipelines.report.spending.{self.name}:{self.shape_name}")

    def read(self, settings: "Settings", selection: "Selection", engine: str) -> Any:
        from pipelines.report.spending.asking import ask

        answer = resolve_name(f"pipelines.report.spending.{self.name}:{self.name}")
        return ask(answer, settings, selection, engine)

    def page(self, result: Any, links: "Links", settings: "Settings") -> "Page":
        """Lay out a result under its range, with links that keep to that range."""
        from pipelines.answers.selection import range_in_words

        lay_out = resolve_name(f"pipelines.answers.spending.{self.name}:{self.name}_page")
        page: Page = lay_out(result, links.pinned_to(result["range"]), settings)
        days = range_in_words(result["range"], result["timeZone"])
        return replace(page, subtitle=f"{days} {page.subtitle}".strip())


# In the order of the Spend tab.
QUESTIONS: tuple[Question, ...] = (
    Question(
        "why",
        "Why",
        "Why it moved",
        "get_why",
        "Explain why spend moved. Splits the change from the period before by cause and by factor.",
        is_for_senders=True,
    ),
    Question(
        "work",
        "Work",
        "What it bought",
        "get_work",
        "Show what the spend bought. Gives dollars by what became of each run's pull request, the"
        " cost of a change that lasted, and the costliest pull requests, branches and sessions.",
    ),
    Question(
        "reconcile",
        "Reconciliation",
        "Against the bill",
        "get_reconciliation",
        "Compare spend with the providers' bills. Also estimates what you pay after plans.",
    ),
    Question(
        "savings",
        "Savings",
        "What to change",
        "get_savings",
        "List what to change to spend less. Each saving has an estimate and its evidence.",
        is_for_senders=True,
    ),
)
