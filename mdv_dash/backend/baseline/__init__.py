"""Accepted history, and new rows judged against it. Only `estimator.py` imports scikit-learn."""
