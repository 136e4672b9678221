"""The checks: one file each, listed in `registry.py`. `check.py` says what a check must do."""
