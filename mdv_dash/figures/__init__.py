"""Records in, Plotly figures out. The screen, the report and notebooks all draw from `catalog`."""
