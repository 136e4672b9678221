"""A judgement and a row in; sentences, cells and views out. Checks are known here only through `Check`."""

from mdv_dash.backend.checks.check import Cell, Reason
from mdv_dash.backend.explain.difference import Difference, difference
from mdv_dash.backend.explain.explanation import Explanation
from mdv_dash.backend.explain.scales import ScaleReading

__all__ = ["Cell", "Difference", "Explanation", "Reason", "ScaleReading", "difference"]
