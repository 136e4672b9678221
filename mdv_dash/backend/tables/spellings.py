"""How numbers, blanks and units are spelled. Each pattern means the same to Python and to Arrow."""

import re

from mdv_dash.backend.tables.cells import as_text

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "none"}
    | {"nil", "missing", "unknown", "(blank)", "k.a.", "\\n", "-", "--", "---", "–", "—", ".", "..", "?"}
)
YES_NO = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
FORMULA = r"\s*[-+=@]|[\t\r]"
"""How text begins that a spreadsheet may run."""
PADDED = r"00+"
"""A sheet's number format that gives leading zeros."""
LIMIT = r"^(?:[<>]=?|[≤≥])\s*"
INFINITE = r"(?i)^[-+]?(?:inf|infinity|∞)$"
NO_READING = (
    r"(?i)^(?:[<>≤≥]=?\s*(?:[-+\d.,e]+|lo[dq]|m?[dr]l|[bn]w?g)\s*%?|nd|n[./]\s?[dnbrm]\.?"
    r"|b\.?d\.?l\.?|#[a-z/0]+[!?])$"
)
"""What instruments and spreadsheets write where a number should be."""

GAP = "[ '’\u00a0\u202f\u2009]"
NUMBER = {
    mark: rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group}]|{GAP})\d{{3}})+"
    rf"|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}})"  # 12,34,567 as in India
    rf"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    for mark, group in (".,", ",.")
}
"""A number, by its decimal mark."""

_CURRENCY = "USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|kr"
SIGN = rf"(?:US|R|A|C|NZ|HK)\$|[%‰$€£¥₹₩₽₺₪¢]|\b(?:{_CURRENCY})\b|zł|Kč"
_SYMBOL = (
    r"[nuµμmcdhkMG]?(?:m[23²³]?|g|l|L|s|mol|M|Pa|bar|V|A|W|Wh|J|N|Hz|S|B|cal|Ω)|°[CF]?|[KCFhdt]|pp[mbt]"
    r"|min|sec|hrs?|days?|y|yrs?|years?|in|ft|lbs?|oz|psi|rpm|bpm|mph|mmHg|deg ?[CF]?|dB|NTU|I?U|counts?|pcs"
)
UNIT = rf"(?:{_SYMBOL})(?:/(?:{_SYMBOL}))*"

ANY_MARK = rf"(?:{NUMBER['.']}|{NUMBER[',']})"
_LIMIT = re.compile(LIMIT)
_ANY_NUMBER = re.compile(rf"\(?{ANY_MARK}[-)]?")
# A letter right after the digits, as in 12A, more often ends a code than names a unit.
_WITH_UNIT = re.compile(rf"{ANY_MARK}(?:\s+|(?![A-Za-z]$))({UNIT})")


def unit_in(text: str) -> str:
    """The "kg" of "12 kg"."""
    return match[1] if (match := _WITH_UNIT.fullmatch(_LIMIT.sub("", text).replace("−", "-"))) else ""


def is_number(cell: object) -> bool:
    text = as_text(cell).replace("−", "-")
    return bool(
        _ANY_NUMBER.fullmatch(text) or _ANY_NUMBER.fullmatch(re.sub(SIGN, "", text).strip()) or unit_in(text)
    )


def is_value(cell: object) -> bool:
    """Whether the cell could stand in a column of numbers."""
    text = as_text(cell)
    return (
        text.lower() in MISSING or is_number(text) or any(re.match(p, text) for p in (NO_READING, INFINITE))
    )


def is_word(cell: object) -> bool:
    return isinstance(cell, str) and not is_value(cell)
