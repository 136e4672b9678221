"""Stored analyses and the jobs that compute them."""
