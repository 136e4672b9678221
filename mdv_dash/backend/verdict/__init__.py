"""Which rows are unusual: populations, the overall score, its cutoff and small groups."""
