"""The demo's teams, plans, objectives and budgets."""

import math
import tomllib

from pipelines.core.folder import DataFolder
from pipelines.core.settings import load_settings
from pipelines.report.build import read_report
from pipelines.report.scope import Selection

_START, _END = "## The demo's settings begin.\n", "## The demo's settings end.\n"
_TEAMS = {
    "payments": ("acme/billing",),
    "platform": ("acme/api", "acme/infra", "acme/sdk"),
    "growth": ("acme/web", "acme/mobile", "acme/search"),
}
_RULES = "".join(
    f'\n[[labels]]\nmatch = {{ repository = "{repository}" }}\nset = {{ team = "{team}" }}\n'
    for team, repositories in _TEAMS.items()
    for repository in repositories
)
_PLANS = """
[plans.max]
dollars_a_month = 200
agents = ["claude-code"]
"""
_OBJECTIVES = """
[[objectives]]
name = "Reviews succeed"
match = { agent = "review" }
metric = "runSuccessRate"
target = 0.9

[[objectives]]
name = "Reviews are quick"
match = { agent = "review" }
under_minutes = 15
target = 0.9
"""


def write_settings(folder: DataFolder, goals: str = "") -> bool:
    """Write the demo's teams and plans, and any ``goals``. False if the user has settings."""
    file = folder.settings_file
    text = file.read_text(encoding="utf-8-sig") if file.exists() else ""
    before, _, rest = text.partition(_START)
    user_text = before + rest.partition(_END)[2]
    if tomllib.loads(user_text):
        return False
    file.write_text(f"{user_text}{_START}{_RULES}{_PLANS}{goals}{_END}", encoding="utf-8")
    return True


def write_goals(folder: DataFolder) -> None:
    """Add objectives and budgets after the refresh. Budgets are sized so that one is exceeded."""

    def write(budgets: dict[str, float]) -> bool:
        tables = "".join(
            f'\n[[budgets]]\nname = "{team.title()}"\nmatch = {{ team = "{team}" }}\n'
            f"dollars_a_month = {dollars}\n"
            for team, dollars in budgets.items()
        )
        return write_settings(folder, _OBJECTIVES + tables)

    if write({"payments": 1, "platform": 1}):
        payments, platform = read_report(load_settings(folder.root), Selection())["budgets"]
        ample = math.ceil((platform["projected"] or platform["spent"]) * 1.2 / 100) * 100
        write({"payments": _round_down(payments["spent"] * 0.95), "platform": ample})


def _round_down(dollars: float) -> float:
    step = 10.0 ** math.floor(math.log10(max(dollars, 0.1)) - 1)
    return round(max(dollars // step * step, 0.01), 2)
