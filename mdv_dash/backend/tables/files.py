"""Open a file and tell its format by its content."""

import io
from typing import Any

import pandas as pd

from mdv_dash.backend.settings import Settings
from mdv_dash.backend.tables.frames import from_frame
from mdv_dash.backend.tables.table import Draft


def from_file(source: Any, settings: Settings) -> Draft:
    draft = from_frame(pd.read_csv(io.BytesIO(source) if isinstance(source, bytes) else source, dtype=str))
    draft.lines = draft.lines + 1
    return draft
