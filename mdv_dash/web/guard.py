"""Who may talk to the server, and what a page may load."""

import hashlib
import hmac
import ipaddress
import secrets
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from dash import Dash
from flask import Response, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug import Request
from werkzeug import Response as BaseResponse

BROWSER_COOKIE = "mdv-dash-browser"
COOKIE_SECONDS = 400 * 24 * 3600  # The most that browsers allow; every visit renews it.


@dataclass(frozen=True)
class Access:
    token: str | None = None
    """Required of every request, if set."""
    shared: bool = False
    """Whether other machines are meant to connect."""
    hosts: tuple[str, ...] = ()
    """Host names by which a reverse proxy is reached."""

    @property
    def cookie(self) -> tuple[str, str]:
        """Its name and value. Cookies are shared between ports, so two servers need different names."""
        return f"mdv-dash-pass-{digest(f'name {self.token}')[:8]}", digest(f"pass {self.token}")

    def admits(self, request: Request) -> bool:
        bearer, (name, value) = request.authorization and request.authorization.token, self.cookie
        return (
            self.token is None or _equal(request.cookies.get(name), value) or _equal(bearer or "", self.token)
        )


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def browser() -> str:
    """Stands for the browser that made this request. Only a digest of its cookie is ever stored."""
    return digest(g.browser)


def install(app: Dash, access: Access) -> None:
    server, root = app.server, app.config.routes_pathname_prefix
    prefix = app.config.requests_pathname_prefix.rstrip("/")

    @server.before_request
    def check() -> ResponseReturnValue | None:
        g.browser = request.cookies.get(BROWSER_COOKIE) or secrets.token_hex(32)
        if not access.shared and not _is_local(access):
            return _refuse("This server answers only on its own machine. To use a proxy, see --allow-host.")
        if request.method not in ("GET", "HEAD") and not _same_origin(access):
            return _refuse("Requests from other sites are refused.")
        if access.token is None or request.path == f"{root}healthz":
            return None
        offered = request.args.get("token")
        if offered is not None and _equal(offered.strip(), access.token) and request.method == "GET":
            # Take the token out of the address, so that it is not passed on with a link.
            rest = urlencode({name: value for name, value in request.args.items() if name != "token"})
            page = app.get_relative_path("/" + request.path.removeprefix(root).lstrip("/\\"))
            response = redirect(f"{page}?{rest}" if rest else page)
            _set_cookie(response, *access.cookie, prefix)
            return response
        if access.admits(request):
            return None
        return render_template("token.html", wrong=offered is not None, row=request.args.get("row")), 401

    @server.after_request
    def protect(response: Response) -> Response:
        # Pages also answer outside the prefix, where the cookie is not sent and a new one would replace it.
        inside = request.path.startswith((f"{root}_dash-layout", f"{root}own/"))
        if inside if prefix else response.mimetype == "text/html":
            _set_cookie(response, BROWSER_COOKIE, g.browser, prefix)
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response

    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )


def _is_local(access: Access) -> bool:
    """A foreign Host header means that another site's name has been pointed at this machine."""
    host = urlsplit(f"//{request.host}").hostname
    return is_loopback(request.remote_addr) and (is_loopback(host) or host in access.hosts)


def _same_origin(access: Access) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site in ("same-origin", "none")
    if origin := request.headers.get("Origin"):
        return urlsplit(origin).netloc == request.host or urlsplit(origin).hostname in access.hosts
    return True  # Not a browser.


def _set_cookie(response: BaseResponse, name: str, value: str, prefix: str) -> None:
    """Under a prefix, the host's other applications are not sent it."""
    secure = request.is_secure or request.headers.get("X-Forwarded-Proto") == "https"
    response.set_cookie(
        name, value, COOKIE_SECONDS, path=prefix or "/", secure=secure, httponly=True, samesite="Lax"
    )


def _refuse(message: str) -> Response:
    return Response(message, 403, mimetype="text/plain")


def _equal(offered: str | None, secret: str) -> bool:
    return hmac.compare_digest(digest(offered or ""), digest(secret))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
