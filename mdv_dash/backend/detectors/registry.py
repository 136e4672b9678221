"""Every detector, listed once. Menus, the command line and the shared tests read this list.

This module imports nothing heavy, because `--help` reads it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mdv_dash.backend.detectors.detection import Detection
    from mdv_dash.backend.space import Space


class Detector(NamedTuple):
    key: str
    title: str
    description: str
    where: str
    """The module of this package and its function, which takes a `Space` and returns a `Detection`."""

    @property
    def spatial(self) -> bool:
        """Whether it needs two columns with the role of coordinates."""
        return self.where.startswith("spatial.")

    def run(self, space: "Space") -> "Detection":
        module, function = self.where.split(".")
        return getattr(import_module(f"{__package__}.{module}"), function)(space)


DETECTORS = {
    detector.key: detector
    for detector in (
        Detector(
            "overall",
            "Overall",
            "The evidence against a row, or else how remote it is. It gives the verdict.",
            "overall.detect",
        ),
        Detector(
            "mdv",
            "MDV",
            "How much emptier it is around a row than around its neighbours, at whichever scale shows it.",
            "mdv.detect",
        ),
        Detector(
            "robust_distance",
            "Robust distance",
            "Distance from the centre of the majority, allowing for how the columns move together.",
            "robust_distance.detect",
        ),
        Detector("knn", "k-th neighbour", "Distance to the k-th nearest row.", "knn.detect"),
        Detector("mean_knn", "Mean neighbour", "Mean distance to the k nearest rows.", "knn.detect_mean"),
        Detector(
            "db",
            "DB(β, r)",
            "How far away nearly all other rows lie; the cutoff is the radius r.",
            "db.detect",
        ),
        Detector("lof", "LOF", "A row's density against that of its k nearest rows.", "lof.detect"),
        Detector("clusters", "Small clusters", "Rows in small clusters, or in none.", "clusters.detect"),
        Detector(
            "spatial_z", "Spatial z", "A row against the mean of the places nearby.", "spatial.detect_z"
        ),
        Detector(
            "spatial_median",
            "Spatial median",
            "A row against the median of the places nearby.",
            "spatial.detect_median",
        ),
        Detector(
            "spatial_multivariate",
            "Spatial multivariate",
            "All of a row's columns together against the places nearby.",
            "spatial.detect_multivariate",
        ),
    )
}
