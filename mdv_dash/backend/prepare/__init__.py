"""From a table's numbers to the points that the detectors see."""
