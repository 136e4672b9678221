"""Messages in the dashboard's own words."""

import re

from mdv_dash.backend.settings import OPTIONS

_NAME = "|".join(OPTIONS)
_CODED = "|".join(name for name in OPTIONS if "_" in name)
# Quoted text is the person's own. A plain word is a setting's name only where it is used as one.
_MENTION = re.compile(
    rf"(?<!\w)'[^']*'|“[^”]*”|\"[^\"]*\"| \((?P<aside>{_NAME})\)"
    rf"|`?\b(?P<name>(?:{_CODED})\b|(?:{_NAME})(?==| must ))(?P<equals>=)?`?"
)


def on_screen(message: str) -> str:
    """The library calls a setting `k_max`; the dialog calls it “k max”."""

    def titled(found: re.Match[str]) -> str:
        if found["name"]:
            return OPTIONS[found["name"]].title + (" = " if found["equals"] else "")
        return "" if found["aside"] else found[0]

    return _MENTION.sub(titled, message)


def time_left(seconds: float) -> str:
    if seconds < 55:
        return f"about {max(5, 5 * round(seconds / 5))} s left"
    return f"about {round(seconds / 60)} min left"
