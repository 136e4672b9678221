"""The one neighbour search that every method shares."""

from mdv_dash.backend.neighbors.order import canonical_order, copy_counts
from mdv_dash.backend.neighbors.search import Neighbours, nearest

__all__ = ["Neighbours", "canonical_order", "copy_counts", "nearest"]
