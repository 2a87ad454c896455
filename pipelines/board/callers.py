"""Who is calling, and what their role allows."""

from dataclasses import dataclass

from pipelines.board.errors import forbidden, unauthenticated

ROLES = ("reader", "member", "manager")
TOKEN_VARIABLE = "CLOSEOUT_BOARD_TOKEN"
TOKEN_PREFIX = "closeout_"  # So that secret scanners can recognise a token.


@dataclass(frozen=True)
class Caller:
    user_id: str | None = None  # None without a board token.
    role: str = "reader"
    projects: frozenset[str] | None = None  # None: all of them.
    name: str = ""
    token_id: str | None = None
    is_agent: bool = False

    @property
    def may_read_runs(self) -> bool:
        return self.projects is None

    def has(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def sees(self, project_id: str) -> bool:
        return self.projects is None or project_id in self.projects

    def require(self, role: str, what: str) -> None:
        if self.has(role):
            return
        if self == ANONYMOUS:
            raise unauthenticated(
                f"To {what}, give a board token, or sign in with one. Commands and `closeout mcp`"
                f" read it from {TOKEN_VARIABLE}."
            )
        raise forbidden(f"To {what} takes a board token with the role {role}.")

    def require_project(self, project_id: str) -> None:
        if not self.sees(project_id):
            raise forbidden("This token is not for that project.")

    def require_manager_of_all_projects(self, what: str) -> None:
        self.require("manager", what)
        self.require_whole_board(what)

    def require_whole_board(self, what: str) -> None:
        if self.projects is not None:
            raise forbidden(f"A token for chosen projects cannot {what}.")


ANONYMOUS = Caller()
DASHBOARD = Caller(name="CLOSEOUT_TOKEN")
OPERATOR = Caller("operator", "manager", name="operator")
# The names of automatic changes in the audit. The brackets set them apart from user ids.
GITHUB = Caller("(github)", "manager")
LEASE = Caller("(lease)", "manager")
