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
from urllib.parse import quote

from platformdirs import user_data_path
from waitress import create_server

from mdv_dash.backend.analysis import analyze
from mdv_dash.backend.errors import MDVDashError, SettingsError
from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.limits import MAX_BYTES
from mdv_dash.backend.views.focus import Focus
from mdv_dash.examples import EXAMPLES
from mdv_dash.figures.catalog import DIAGNOSTICS, PLOTS
from mdv_dash.web.app import create_app
from mdv_dash.web.guard import Access, is_loopback
from mdv_dash.workspace.workspace import Workspace

REQUEST_THREADS = 24
CONNECTIONS = 300  # Each browser keeps six open.


@dataclass(frozen=True)
class Serving:
    host: str = "127.0.0.1"
    port: int = 8050
    url_prefix: str = ""
    allow_host: tuple[str, ...] = ()
    no_token: bool = False
    no_browser: bool = False

    @property
    def access(self) -> Access:
        shared = not is_loopback(self.host)
        token = os.environ.get("MDV_DASH_TOKEN") or (
            secrets.token_hex(24) if shared or self.allow_host else None
        )
        return Access(
            None if self.no_token else token, shared, tuple(host.lower() for host in self.allow_host)
        )


def data_folder() -> Path:
    return Path(os.environ.get("MDV_DASH_DATA_DIR") or user_data_path("mdv-dash", appauthor=False))


def serve(workspace: Workspace, options: Serving, file: Path | None, settings: Settings) -> None:
    access, prefix = options.access, f"/{options.url_prefix.strip('/')}".rstrip("/")
    app = create_app(workspace, access, f"{prefix}/" if prefix else None)
    try:
        # With url_prefix, waitress accepts paths with the prefix and without, so any proxy set-up works.
        server = create_server(
            app.server,
            host=options.host,
            port=options.port,
            url_prefix=prefix,
            threads=REQUEST_THREADS,
            connection_limit=CONNECTIONS,
            max_request_body_size=MAX_BYTES + 1,
            clear_untrusted_proxy_headers=False,
        )
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"Cannot listen on {options.host}:{options.port} ({error}). Try another --port."
        ) from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)

    host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(
        options.host, f"[{options.host}]" if ":" in options.host else options.host
    )
    address = f"http://{host}:{getattr(server, 'effective_port', options.port)}{prefix}/"
    if file is not None:
        with file.open("rb") as upload:
            address += f"a/{workspace.add(file.name, '', upload, settings)}"
    if access.token and not os.environ.get("MDV_DASH_TOKEN"):
        address += f"?token={quote(access.token)}"
    print(
        f"MDV Dash is at {address}\nAnalyses are kept in {workspace.store.folder}. Ctrl-C stops it.",
        flush=True,
    )
    threading.Thread(target=_warm_up, daemon=True).start()
    if not options.no_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    try:
        server.run()
    finally:
        workspace.jobs.close()


def _warm_up() -> None:
    """Compile or load the kernels while the start page is being read."""
    with suppress(RuntimeError, MDVDashError):  # Threads can no longer start once the server has stopped.
        focus = Focus(analyze(io.BytesIO(EXAMPLES["lab"].load().to_csv(index=False).encode())))
        for name in ("map", *DIAGNOSTICS):
            PLOTS[name].figure(focus)
