"""Two people review one table at random, through dropped requests and new runs."""

import random

import pandas as pd
from playwright.sync_api import expect

SEED, ACTIONS = 13, 24


def test_every_mark_note_and_correction_ends_on_the_row_it_was_given_for(assays, visit, server):
    rng, network = random.Random(SEED), random.Random(SEED)
    windows = [assays, visit(server.url).join(assays)]

    def unreliable(route):
        fate = network.random()
        if fate < 0.05 and route.request.url.endswith("sync"):
            route.fetch()  # The server acts, and its answer is lost.
        return route.abort() if fate < 0.1 else route.continue_()

    # Each marks rows of their own, so that the right end is known. Both write notes on any.
    own = [[f"S-{row:04}" for row in range(start, 220, 2)] for start in (200, 201)]
    marks, notes, corrections = {}, {}, {}
    for window in windows:
        window.page.route("**/{sync,_dash-update-component*}", unreliable)
    for turn in range(ACTIONS):
        who = rng.randrange(2)
        window, action = windows[who], rng.choice(["mark", "note", "correct", "undo", "rerun"])
        if action == "rerun":
            # Setting an early row aside shifts the position of every row under review.
            name = f"S-{turn:04}"
            marks[name] = "confirmed"
            window.keys("/", *name, "Enter", "c")
            expect(window["row-title"]).to_contain_text(name)
            window.page.wait_for_function("() => !mdv.holdsKeys() && !mdv.ledger.unsaved()")
            window.page.evaluate("() => document.getElementById('exclude').click()")
            continue
        name = rng.choice(own[who] if action != "note" else own[0][:2] + own[1][:2])
        window.keys("/", *name, "Enter")
        if action == "note":
            notes.setdefault(name, set()).add(word := f"dc{turn}g")
            window.keys("n", *f" {word}", "Enter")
        elif action == "correct":
            corrections[name] = turn
            window.keys("e", *str(turn), "Enter")
        else:
            mark = rng.choice(["confirmed", "dismissed"] if action == "undo" else ["dismissed"])
            window.keys(mark[0], *"z" * (action == "undo"))
            if action == "mark":
                marks[name] = "" if marks.get(name) == mark else mark

    for window in windows:
        window.page.wait_for_function("() => !mdv.holdsKeys() && !mdv.ledger.unsaved()")
        window.page.unroute_all(behavior="wait")
    review = assays.review()
    decided = {name: mark for name, mark in marks.items() if mark} | dict.fromkeys(corrections, "corrected")
    assert {name: mark for name, (mark, _) in review.items() if mark} == decided
    assert {name: set(note.split()) - {"|"} for name, (_, note) in review.items() if note} == notes
    expect(assays["set-aside"]).to_be_visible()
    log = pd.read_csv(assays.export("Log of the corrections").path())
    assert log.set_index("row")["new"].to_dict() == corrections != {}
