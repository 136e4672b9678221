"""Numbers as people write them."""

import math
from collections.abc import Sequence

MOST_NAMED = 6


def number(value: float, digits: int = 3) -> str:
    """About `digits` significant digits, with thousands set off and no exponent at everyday sizes.

    >>> [number(value) for value in (0.012345, 15.81, -999, 1234567.8, 3e-9)]
    ['0.0123', '15.8', '-999', '1,234,568', '3e-9']
    """
    if math.isnan(value):
        return "blank"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    if not 1e-5 <= abs(value) < 1e12:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{_trimmed(mantissa)}e{int(exponent)}"
    return _trimmed(f"{value:,.{max(digits - 1 - math.floor(math.log10(abs(value))), 0)}f}")


def number_near(value: float, step: float) -> str:
    """With the digits needed to tell it from a value `step` away: 1,013.2 beside 1,013.9."""
    if not (math.isfinite(value) and value and 0 < step < math.inf):
        return number(value)
    return number(
        value, min(max(3, 2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(step))), 12)
    )


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def _trimmed(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def quoted(text: str) -> str:
    return f"“{text[:40]}”" if text else "blank"


def listed(items: Sequence[object], joined: str = "and") -> str:
    """The items as "a, b and c", cut short when there are many."""
    words = [str(item) for item in items[:MOST_NAMED]]
    if len(items) > MOST_NAMED:
        words.append(f"{len(items) - MOST_NAMED:,} more")
    return f" {joined} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
