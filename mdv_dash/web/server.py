"""Run the dashboard with waitress."""

import io
import logging
import os
import secrets
import threading
import webbrowser
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dash import Dash
from platformdirs import user_data_path
from waitress import create_server
from waitress.server import BaseWSGIServer

from mdv_dash.backend.analysis import analyze
from mdv_dash.backend.errors import MDVDashError, SettingsError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.limits import MAX_BYTES
from mdv_dash.backend.views.focus import Focus
from mdv_dash.examples import EXAMPLES
from mdv_dash.figures.catalog import DIAGNOSTICS, PLOTS
from mdv_dash.web.app import create_app
from mdv_dash.web.doorman import channel_for
from mdv_dash.web.guard import Access, digest, is_loopback
from mdv_dash.workspace.tenancy import Tenancy
from mdv_dash.workspace.workspace import Workspace

REQUEST_THREADS = 24
CONNECTIONS = 300  # Each browser keeps six open.
SHARED_QUOTA_GB = 50


@dataclass(frozen=True)
class Serving:
    host: str = "127.0.0.1"
    port: int = 8050
    url_prefix: str = ""
    allow_host: tuple[str, ...] = ()
    no_token: bool = False
    no_browser: bool = False

    @property
    def prefix(self) -> str:
        return f"/{self.url_prefix.strip('/')}".rstrip("/")

    @property
    def shared(self) -> bool:
        return bool(self.allow_host) or not is_loopback(self.host)

    @property
    def access(self) -> Access:
        token = os.environ.get("MDV_DASH_TOKEN") or (secrets.token_hex(24) if self.shared else None)
        hosts = tuple(host.lower() for host in self.allow_host)
        return Access(None if self.no_token else token, not is_loopback(self.host), hosts)


def data_folder() -> Path:
    return Path(os.environ.get("MDV_DASH_DATA_DIR") or user_data_path("mdv-dash", appauthor=False))


def quota(given: str | None, shared: bool) -> float | None:
    """In bytes, from gigabytes on the command line or in the environment. 0 is no limit."""
    text = given or os.environ.get("MDV_DASH_QUOTA") or str(SHARED_QUOTA_GB * shared)
    if not text.replace(".", "", 1).isdecimal():
        raise SettingsError(
            f"The quota must be a number of gigabytes, such as 20, or 0 for none; not {text!r}."
        )
    return float(text) * 1e9 or None


def listen(app: Dash, options: Serving, access: Access) -> Any:
    sockets: dict[int, Any] = {}
    try:
        # With url_prefix, waitress accepts paths with the prefix and without, so any proxy set-up works.
        server = create_server(
            app.server,
            map=sockets,
            host=options.host,
            port=options.port,
            url_prefix=options.prefix,
            threads=REQUEST_THREADS,
            connection_limit=CONNECTIONS,
            max_request_body_size=MAX_BYTES + 1,
            channel_request_lookahead=1,  # Or it would not notice that a client has left.
            clear_untrusted_proxy_headers=False,
        )
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"Cannot listen on {options.host}:{options.port} ({error}). Try another --port."
        ) from None
    for listener in sockets.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = channel_for(access)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    return server


def serve(
    workspace: Workspace, tenancy: Tenancy, options: Serving, file: Path | None, settings: Settings
) -> None:
    access, prefix = options.access, options.prefix
    app = create_app(workspace, access, f"{prefix}/" if prefix else None)
    server = listen(app, options, access)

    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(options.host, options.host)
    host = f"[{host}]" if ":" in host else host
    address = f"http://{host}:{getattr(server, 'effective_port', options.port)}{prefix}/"
    tenancy.announce(address)
    query = f"?token={quote(access.token)}" if access.token and not os.environ.get("MDV_DASH_TOKEN") else ""
    link = own_link = address + query
    if file is not None:
        # Where others can connect, the first to open the link need not be the one who started the server.
        key = secrets.token_hex(16) if access.token or options.shared else ""
        with file.open("rb") as upload:
            id = workspace.add(file.name, key and digest(key), upload, settings)
        link = f"{address}a/{id}{query}"
        own_link = f"{address}own/{id}/{key}{query}" if key else link
    print(f"MDV Dash is at {link}")
    if own_link != link:
        print(f"To list this analysis as yours, and be able to delete it, open {own_link}")
    print(f"Analyses are kept in {workspace.store.folder}. Ctrl-C stops it.", flush=True)
    threading.Thread(target=_warm_up, daemon=True).start()
    if not options.no_browser:
        threading.Thread(target=webbrowser.open, args=(own_link,), daemon=True).start()
    try:
        server.run()
    finally:
        workspace.close()


def _warm_up() -> None:
    """Compile or load the kernels while the start page is being read."""
    with suppress(RuntimeError, MDVDashError):  # Threads can no longer start once the server has stopped.
        focus = Focus(analyze(io.BytesIO(EXAMPLES["lab"].load().to_csv(index=False).encode())))
        for name in ("map", *DIAGNOSTICS):
            PLOTS[name].figure(focus)
