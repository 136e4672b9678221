"""Files to take away: the annotated table and the report."""
