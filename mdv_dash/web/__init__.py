"""The dashboard. Callbacks look up, ask the backend and draw."""
