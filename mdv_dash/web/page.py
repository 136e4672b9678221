"""What the panels share: the state of the workspace page, handed to their callbacks as a `View`."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from dash import Dash, Input, Output, State, dcc, no_update, set_props

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.views.focus import Focus, refusal
from mdv_dash.backend.views.marks import Marks
from mdv_dash.export.corrections import Corrections
from mdv_dash.web.wording import on_screen
from mdv_dash.workspace.reading import sheet_of
from mdv_dash.workspace.record import Record
from mdv_dash.workspace.runs import Run
from mdv_dash.workspace.workspace import Workspace


class Key(StrEnum):
    """The page's state. Each is the id of a store."""

    ANALYSIS = auto()
    """Its id."""
    RESULTS = auto()
    """The run that the page was drawn from. Positions mean nothing in another."""
    ROW = auto()
    """The selected row's position. Only `assets/moves.js` sets it."""
    SHOWN = auto()
    """The row whose reason is on screen. Slower panels follow this, so they never delay it."""
    JUDGED = auto()
    """Changes when a cutoff or the estimate does, in any window."""
    MARKED = auto()
    """Changes when a mark, a note or a correction does, in any window."""
    SCORED = auto()
    """The detector in “Score by”, once its scores are ready."""
    TAB = auto()
    AIM = auto()
    """The map's axes."""
    AGAINST = auto()
    """The second detector in Compare."""
    COLUMN = auto()
    """The measurement in Spatial."""
    FINDING = auto()
    """The selected finding's place in `analysis.findings`, or `None`."""
    ALL_COLUMNS = auto()
    """Whether the plots are drawn on all columns, not in the view of the row's reason."""
    SERIES = auto()
    """The measurement in Timeline, or `None` for that of the row's reason."""


def stores(initial: Mapping[Key, Any]) -> list[dcc.Store]:
    return [dcc.Store(key.value, data=initial.get(key)) for key in Key]


def put(name: str, value: Any) -> None:
    """Set a store from inside any callback."""
    set_props(str(name), {"data": value})


def touch(name: str) -> None:
    """Set off whatever follows a store."""
    put(name, time.time())


def catch_up() -> None:
    """Have the page ask now what has changed. It learns of its own changes as it does of a colleague's."""
    touch("changed")


def open_analysis(id: str) -> None:
    put("open", {"analysis": id, "at": time.time()})


def notify(message: str) -> None:
    set_props("message", {"hidden": False})
    set_props("message-text", {"children": on_screen(message)})


@dataclass(frozen=True)
class View:
    """One request's look at the page. A new run cannot slip in between two of its questions."""

    workspace: Workspace
    record: Record
    run: Run
    state: Mapping[str, Any]

    def __getitem__(self, key: Key) -> Any:
        return self.state[key]

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def analysis(self) -> Analysis:
        return self.run.analysis

    @property
    def marks(self) -> Marks:
        return self.workspace.marks(self.id, self.analysis)

    @property
    def corrections(self) -> Corrections:
        return self.workspace.store.review(self.id).corrections(sheet_of(self.analysis))

    @property
    def focus(self) -> Focus:
        finding = self[Key.FINDING]  # A new cutoff may have shortened the list since.
        axes = self[Key.AIM]["axes"] if self[Key.AIM] else Focus.axes
        return Focus(
            self.analysis,
            self[Key.ROW],
            self[Key.SCORED],
            axes if isinstance(axes, str) else tuple(axes),
            self[Key.AGAINST],
            self[Key.COLUMN],
            finding if finding is not None and finding < len(self.analysis.findings) else None,
            bool(self[Key.ALL_COLUMNS]),
            self[Key.SERIES],
        )

    @property
    def ranked_by(self) -> str:
        """The chosen detector, or the overall score where that one does not apply."""
        return "overall" if refusal(self.analysis, self[Key.SCORED]) else self[Key.SCORED]


@dataclass(frozen=True)
class Page:
    app: Dash
    workspace: Workspace

    def callback(
        self, *wiring: Output | Input | State, on: Collection[Key] = (), initial: bool = True
    ) -> Callable[..., Any]:
        """Like `Dash.callback`, with a `View` as first argument. `on` is the state that triggers it."""
        triggers = set(map(Key, on))
        state = {key.value: (Input if key in triggers else State)(key.value, "data") for key in Key}
        outputs = [item for item in wiring if isinstance(item, Output)]
        inputs = [state, *(item for item in wiring if not isinstance(item, Output))]

        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            def answer(state: dict[str, Any], *values: Any) -> Any:
                record, run = self.workspace.open(state[Key.ANALYSIS])
                if record.results == state[Key.RESULTS]:
                    return function(View(self.workspace, record, run, state), *values)
                catch_up()  # It has been run again, so this page's positions may be other rows now.
                return no_update if outputs else None

            shape = {"output": outputs[0] if len(outputs) == 1 else outputs} if outputs else {}
            self.app.callback(**shape, inputs=inputs, prevent_initial_call=not initial)(answer)
            return function

        return register

    def in_browser(self, code: str, *wiring: Output | Input | State, initial: bool = True) -> None:
        self.app.clientside_callback(code, *wiring, prevent_initial_call=not initial)


def follows(key: Key) -> Input:
    return Input(key.value, "data")
