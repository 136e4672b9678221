"""What was found, as lines for a terminal."""

from mdv_dash.backend.analysis import Analysis


def summary_lines(analysis: Analysis) -> list[str]:
    """The summary, then each finding. No cell can move the cursor or start a line of its own."""
    findings = [f"{n:>2}. {found.sort}: {found.text}" for n, found in enumerate(analysis.findings, 1)]
    return [terminal_safe(line) for line in (analysis.summary, *findings)]


def terminal_safe(text: str) -> str:
    return "".join(char if char.isprintable() else " " if char.isspace() else "?" for char in text)
