"""Put the dashboard together."""

import mimetypes
from pathlib import Path

from dash import Dash
from flask import Flask

from mdv_dash.figures.theme import kind_colours
from mdv_dash.resources import ASSETS
from mdv_dash.web import exports, guard, linked, routes, shell, sync
from mdv_dash.web.page import Page, notify
from mdv_dash.web.panels import (
    baseline,
    compare,
    details,
    explorer,
    export,
    header,
    job,
    map,
    notice,
    ranking,
    row,
    scores,
    set_aside,
    settings,
    spatial,
    start,
)
from mdv_dash.workspace.jobs import message_for
from mdv_dash.workspace.workspace import Workspace

PARTS = (
    shell,
    linked,
    start,
    job,
    header,
    baseline,
    settings,
    explorer,
    map,
    scores,
    compare,
    spatial,
    ranking,
    set_aside,
    row,
    notice,
    details,
)


def create_app(
    workspace: Workspace, access: guard.Access | None = None, url_prefix: str | None = None
) -> Dash:
    """The Dash app. `url_prefix` is the path under which a reverse proxy shows it, such as "/mdv/"."""
    # Some systems call these text/plain, which a browser told not to guess refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    index = (Path(__file__).parent / "templates" / "index.html").read_text(encoding="utf-8")
    app = Dash(
        __name__,
        server=Flask(__name__, static_folder=None),  # type: ignore[arg-type]
        assets_folder=str(ASSETS),
        index_string=index.replace("/* kind colours */", kind_colours()),
        requests_pathname_prefix=url_prefix,
        title="MDV Dash",
        update_title=None,
        include_pages_meta=False,
        suppress_callback_exceptions=True,
        health_endpoint="healthz",
        enable_mcp=False,
        on_error=lambda error: notify(message_for(error)),
    )
    app.layout = shell.layout()
    page = Page(app, workspace)
    for part in PARTS:
        part.register(page)
    exporter = exports.Exports(workspace)
    export.register(page, exporter)
    exports.install(app, exporter)
    routes.install(app, workspace)
    sync.install(app, workspace)
    guard.install(app, access or guard.Access())
    return app
