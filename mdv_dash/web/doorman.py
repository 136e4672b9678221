"""Refuse a large request on its headers alone. Waitress would store all of it before the app saw any."""

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error
from werkzeug import Request

from mdv_dash.web.guard import Access

SMALL_BODY = 256_000
"""These stay in memory, and get the app's own answer: a browser cannot read one that comes early."""


class Unauthorized(Error):
    code, reason = 401, "Unauthorized"


def channel_for(access: Access) -> type[HTTPChannel]:
    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.chunked or self.content_length > SMALL_BODY:
                request = Request({f"HTTP_{name}": value for name, value in self.headers.items()})
                if not access.admits(request):
                    self.error = Unauthorized("This server needs its access token.")
                    self.completed, self.expect_continue = True, False

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel
