"""Declares read-only routes, each as a function of the request's ``Dashboard``."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from pipelines.answers.links import Links
from pipelines.answers.widgets import Page
from pipelines.core.errors import BadParameterError, CloseoutError
from pipelines.web.dashboard import Dashboard, dashboard_of
from pipelines.web.openapi import route_docs
from pipelines.web.parameters import Parameters, raw_parameters, read_parameters

Route = Callable[..., object]


class Routes(APIRouter):
    def reads(
        self,
        path: str,
        accepted: Mapping[str, str] | None = None,
        answer: type | None = None,
        kind: type[Response] = JSONResponse,
        has_form: bool = False,
    ) -> Callable[[Route], Route]:
        """Register a GET route, which takes the path parameters and returns a response or JSON."""

        def add(function: Route) -> Route:
            def endpoint(request: Request) -> Response:
                dashboard = dashboard_of(request)
                try:
                    dashboard.query = (
                        read_parameters(request, accepted) if accepted else Parameters()
                    )
                    result = function(dashboard, **request.path_params)
                except BadParameterError as error:
                    if accepted and has_form:
                        with suppress(CloseoutError):  # A form needs a snapshot and settings.
                            return _form_with_error(
                                dashboard, raw_parameters(request, accepted), error
                            )
                    raise
                return result if isinstance(result, Response) else JSONResponse(result)

            endpoint.__name__, endpoint.__doc__ = function.__name__, function.__doc__
            options = route_docs(path, accepted or {}, answer)
            self.add_api_route(path, endpoint, response_class=kind, **options)
            return function

        return add

    def page(
        self, path: str, accepted: Mapping[str, str], has_form: bool = True
    ) -> Callable[[Route], Route]:
        return self.reads(path, accepted, kind=HTMLResponse, has_form=has_form)


def _form_with_error(
    dashboard: Dashboard, typed: Parameters, error: BadParameterError
) -> HTMLResponse:
    """Show the form as it was sent, with the bad parameter marked and no figures."""
    dashboard.query = typed.without(error.parameter)
    as_json = (
        Links(dashboard.root_path, dashboard.query).to("/runs.json")
        if dashboard.path == "/runs"
        else None
    )
    page = Page("empty", "That cannot be shown")
    return dashboard.show(page, filters=dashboard.form(typed, error), as_json=as_json, status=400)
