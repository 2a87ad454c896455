"""The caller of a request, and the checks of the caller's role and projects."""

from dataclasses import dataclass

from pipelines.board.errors import forbidden, unauthenticated

SENDER = "sender"
ROLES = (SENDER, "reader", "member", "manager")
NOBODY = "(nobody)"  # In place of a user's id, the filter for unassigned tasks.
TOKEN_VARIABLE = "CLOSEOUT_BOARD_TOKEN"
TOKEN_PREFIX = "closeout_"  # So that secret scanners can recognise a token.


@dataclass(frozen=True)
class Caller:
    user_id: str | None = None  # None without a token from the store.
    role: str = "reader"
    projects: frozenset[str] | None = None  # None means every project.
    name: str = ""
    token_id: str | None = None
    is_agent: bool = False
    sender: str | None = None  # For a sender's token, its user in lower case.
    is_shared: bool = False

    @property
    def own_requester(self) -> str | None:
        """For a sender's personal token, the only requester whose runs it may send and read."""
        return None if self.is_shared else self.sender

    @property
    def may_read_runs(self) -> bool:
        return self.projects is None

    def has(self, role: str) -> bool:
        """Whether the caller has this role or a higher one."""
        return ROLES.index(self.role) >= ROLES.index(role)

    def sees(self, project_id: str) -> bool:
        return self.projects is None or project_id in self.projects

    def require(self, role: str, what: str) -> None:
        """Raise 401 or 403 unless the caller has the role. ``what`` names the action."""
        if self.has(role):
            return
        if self == ANONYMOUS:
            raise unauthenticated(
                f"To {what}, give a board token, or sign in with one. Commands and `closeout mcp`"
                f" read it from {TOKEN_VARIABLE}."
            )
        raise forbidden(f"To {what}, you need a token with the role {role}.")

    def require_project(self, project_id: str) -> None:
        if not self.sees(project_id):
            raise forbidden("This token has no access to that project.")

    def require_manager_of_all_projects(self, what: str) -> None:
        self.require("manager", what)
        self.require_whole_board(what)

    def require_whole_board(self, what: str) -> None:
        if self.role == SENDER:
            raise forbidden(f"A sender's token cannot {what}.")
        if self.projects is not None:
            raise forbidden(f"A token that is limited to some projects cannot {what}.")


ANONYMOUS = Caller()
DASHBOARD = Caller(name="CLOSEOUT_TOKEN")
OPERATOR = Caller("operator", "manager", name="operator")
# The audit log's authors of automatic changes. The brackets set them apart from user ids.
GITHUB = Caller("(github)", "manager")
LEASE = Caller("(lease)", "manager")
