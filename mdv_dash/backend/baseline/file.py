"""A baseline as one file: a zip of NumPy arrays and JSON, which runs no code when it is read.

about              JSON: the format, the settings, the roles, and each category's levels
values_N, limits_N the kept rows of the Nth judged column, in the user's units or as places in its levels
time, sample       their times, and those of them that the model was fitted to
model_*            the fitted model. A release that cannot use it fits another from the rest.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from mdv_dash import __version__
from mdv_dash.backend.baseline.fitted import Fitted
from mdv_dash.backend.baseline.history import History
from mdv_dash.backend.errors import MDVDashError
from mdv_dash.backend.model import Model
from mdv_dash.backend.settings import Role, Settings
from mdv_dash.backend.tables import Times

FORMAT = 1
"""Of all but the model. Every format that was ever released must go on loading."""
MODEL = "model_"


class BaselineError(MDVDashError):
    """A baseline's file cannot be used."""


def write(fitted: Fitted, file: IO[bytes]) -> None:
    history, time = fitted.history, fitted.history.time
    arrays: dict[str, Any] = {MODEL + name: array for name, array in fitted.model.to_arrays().items()}
    columns = []
    for place, (name, values) in enumerate(history.values.items()):
        numeric = history.is_numeric(str(name))
        columns.append([name, None if numeric else values.cat.categories.tolist()])
        arrays[f"values_{place}"] = (values if numeric else values.cat.codes).to_numpy()
        if name in history.limits:
            arrays[f"limits_{place}"] = history.limits[name].to_numpy(np.int8)
    about = {
        "baseline_format": FORMAT,
        "written_by": __version__,
        "count": fitted.count,
        "settings": asdict(fitted.settings),
        "roles": history.roles,
        "units": history.units,
        "within": history.within,
        "columns": columns,
        "time": time
        and {"name": time.name, "is_date": bool(time.is_date), "form": time.form, "labels": time.labels},
    }
    arrays |= {"about": np.frombuffer(json.dumps(about).encode(), np.uint8), "sample": fitted.sample}
    np.savez_compressed(file, allow_pickle=False, **arrays | ({"time": time.values} if time else {}))


def to_bytes(fitted: Fitted) -> bytes:
    write(fitted, content := BytesIO())
    return content.getvalue()


def load(path: str | PathLike[str]) -> Fitted:
    with Path(path).open("rb") as file:
        return read(file, Path(path).name)


def read(file: IO[bytes], name: str) -> Fitted:
    """`name` is what a message calls the file."""
    try:
        if file.read(2) != b"PK":
            raise BaselineError(f"{name} is not a baseline. Make one with “mdv-dash fit” or Baseline.save.")
        file.seek(0)
        with np.load(file, allow_pickle=False) as stored:
            if "about" not in stored:
                raise BaselineError(f"{name} is not a baseline, but some other archive or workbook.")
            about = json.loads(stored["about"].tobytes())
            if about["baseline_format"] > FORMAT:
                raise BaselineError(
                    f"A newer version of MDV Dash ({about['written_by']}) saved {name}. Upgrade to use it."
                )
            arrays = dict(stored)
        known = {field.name for field in fields(Settings)}
        settings = Settings(**{key: value for key, value in about["settings"].items() if key in known})
        history, sample, count = _history(about, arrays), arrays["sample"], int(about["count"])
    except (BaselineError, MemoryError):
        raise
    except Exception:  # Zip and numpy have a dozen ways to say so.
        raise BaselineError(
            f"{name} is damaged or cut short. Restore it from a copy, or fit the baseline again."
        ) from None
    of_model = {key.removeprefix(MODEL): array for key, array in arrays.items() if key.startswith(MODEL)}
    try:
        model = Model.from_arrays(of_model)
    except (ValueError, LookupError, TypeError):
        return replace(Fitted.of(history, settings, count), refitted=True)
    return Fitted(settings, history, sample, model, count)


def _history(about: Mapping[str, Any], arrays: Mapping[str, Any]) -> History:
    values, limits = {}, {}
    for place, (name, levels) in enumerate(about["columns"]):
        own = arrays[f"values_{place}"]
        values[name] = own if levels is None else pd.Categorical.from_codes(own, pd.Index(levels, dtype=str))
        if f"limits_{place}" in arrays:
            limits[name] = arrays[f"limits_{place}"]
    frame, time = pd.DataFrame(values), about["time"]
    return History(
        {name: Role(role) for name, role in about["roles"].items()},
        about["units"],
        about["within"],
        frame,
        pd.DataFrame(limits, frame.index),
        time
        and Times(time["name"], arrays["time"], time["is_date"], time["form"], labels=tuple(time["labels"])),
    )
