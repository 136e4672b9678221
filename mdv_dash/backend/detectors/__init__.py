"""Ways to score rows, each listed once in `registry`."""
