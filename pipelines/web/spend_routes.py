"""The routes of the Spend tab: a page and its JSON for each question."""

from fastapi import Response

from pipelines.answers.selection import filters_in_words
from pipelines.answers.spending.questions import QUESTIONS, Question
from pipelines.answers.widgets import Card, Choices, Page
from pipelines.core.errors import BadParameterError, CloseoutError
from pipelines.warehouse.snapshots import NothingPublishedError
from pipelines.web.dashboard import Dashboard
from pipelines.web.parameters import SELECTION
from pipelines.web.routing import Routes

router = Routes()


def _add_routes(question: Question) -> None:
    def as_json(dashboard: Dashboard) -> object:
        return dashboard.spend_answer(question)

    def page(dashboard: Dashboard) -> Response:
        links, settings = dashboard.links(), dashboard.settings
        offered = (q for q in QUESTIONS if q.is_for_senders or not dashboard.viewer.own_requester)
        tabs = Choices("Questions", [(q.title, links.to(q.path), q is question) for q in offered])
        try:
            result = dashboard.spend_answer(question)
        except (BadParameterError, NothingPublishedError):
            raise
        except CloseoutError as error:  # The reader can still reach the other questions.
            failed = Page("empty", question.title, cards=[Card.of_notes("", str(error))])
            return dashboard.show(failed, sub_tabs=tabs, status=503)
        return dashboard.show(
            question.page(result, links, settings),
            sub_tabs=tabs,
            filters=dashboard.form({**result["range"], **result["filters"]}),
            selected=filters_in_words(result["filters"], settings.names, labels=result["labels"]),
            as_json=links.to(f"{question.path}.json"),
        )

    page.__name__, page.__doc__ = question.name, question.description
    as_json.__name__ = f"{question.name}_as_json"
    as_json.__doc__ = f"The output of `closeout {question.name} --json`."
    router.page(question.path, SELECTION)(page)
    router.reads(f"{question.path}.json", SELECTION, question.shape)(as_json)


for _question in QUESTIONS:
    _add_routes(_question)
