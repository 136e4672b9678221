"""What the panels share: the state of the workspace page, handed to their callbacks as a `View`."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import Dash, Input, Output, State, dcc, no_update, set_props

from mdv_dash.backend.analysis import Analysis
from mdv_dash.backend.views.focus import Focus, refusal
from mdv_dash.workspace.workspace import Workspace

STATE = {
    "analysis": "its id",
    "results": "the run that the page was drawn from",
    "row": "the selected row",
    "shown": "the row whose reason is on screen; slower panels follow this, so they never delay it",
    "whole": "whether the row's whole group is selected",
    "judged": "changes when a cutoff or the estimate does",
    "marked": "changes when a mark does",
    "scored": "the detector in “Score by”, once its scores are ready",
    "tab": "the open tab",
    "aim": "the map's axes",
    "against": "the second detector in Compare",
    "column": "the measurement in Spatial",
}


def stores(**initial: Any) -> list[dcc.Store]:
    return [dcc.Store(name, data=initial.get(name)) for name in STATE]


def put(name: str, value: Any) -> None:
    """Set a store from inside any callback."""
    set_props(name, {"data": value})


def touch(name: str) -> None:
    """Set off whatever follows a store."""
    put(name, time.time())


def open_analysis(id: str, same_row: bool = False) -> None:
    put("open", {"analysis": id, "sameRow": same_row, "at": time.time()})


def notify(message: str) -> None:
    set_props("message", {"hidden": False})
    set_props("message-text", {"children": message})


@dataclass(frozen=True)
class View:
    workspace: Workspace
    state: dict[str, Any]

    @property
    def id(self) -> str:
        return self.state["analysis"]

    @property
    def analysis(self) -> Analysis:
        return self.workspace.analysis(self.id)

    @property
    def focus(self) -> Focus:
        state = self.state
        axes = state["aim"]["axes"] if state["aim"] else "components"
        axes = axes if isinstance(axes, str) else tuple(axes)
        return Focus(self.analysis, state["row"], state["scored"], axes, state["against"], state["column"])

    @property
    def selection(self) -> list[int]:
        """The selected row, or all of its group."""
        focus = self.focus
        return focus.why.members.tolist() if self.state["whole"] and len(focus.why.members) else [focus.row]

    @property
    def ranked_by(self) -> str:
        """The chosen detector, or the overall score where that one does not apply."""
        return "overall" if refusal(self.analysis, self.state["scored"]) else self.state["scored"]


@dataclass(frozen=True)
class Page:
    app: Dash
    workspace: Workspace

    def callback(
        self, *wiring: Output | Input | State, on: str = "", initial: bool = True
    ) -> Callable[..., Any]:
        """Like `Dash.callback`, with a `View` as first argument. `on` names the state that triggers it."""
        state = {name: (Input if name in on.split() else State)(name, "data") for name in STATE}
        outputs = [item for item in wiring if isinstance(item, Output)]
        inputs = [state, *(item for item in wiring if not isinstance(item, Output))]

        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            def answer(state: dict[str, Any], *values: Any) -> Any:
                if self.workspace.store.record(state["analysis"]).results == state["results"]:
                    return function(View(self.workspace, state), *values)
                # It was run again in another window, so this page's rows may be other rows now.
                open_analysis(state["analysis"])
                return no_update if outputs else None

            shape = {"output": outputs[0] if len(outputs) == 1 else outputs} if outputs else {}
            self.app.callback(**shape, inputs=inputs, prevent_initial_call=not initial)(answer)
            return function

        return register

    def in_browser(self, code: str, *wiring: Output | Input | State, initial: bool = True) -> None:
        self.app.clientside_callback(code, *wiring, prevent_initial_call=not initial)
