"""From a table to the rows that the checks, the detectors and the plots all see."""
