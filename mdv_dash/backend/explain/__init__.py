"""An analysis and a row in, evidence and sentences out."""

from mdv_dash.backend.explain.difference import Difference, difference
from mdv_dash.backend.explain.records import Cell, Explanation, Reason, ScaleReading

__all__ = ["Cell", "Difference", "Explanation", "Reason", "ScaleReading", "difference"]
