import pytest

from mdv_dash.workspace.review import Edit, Review


@pytest.fixture
def review(tmp_path):
    return Review(tmp_path)


def note(review, window, was, value, lines=(5,)):
    review.apply(Edit("", lines, "note", value, was=was, window=window))
    return [review.marks("").get(line, ("", ""))[1] for line in lines]


def test_two_people_who_confirm_one_row_leave_it_confirmed(review):
    assert [review.apply(Edit("", [5], "mark", "confirmed", seen=0, window=who)) for who in "ab"] == [0, 0]
    assert review.marks("") == {5: ("confirmed", "")}


def test_a_mark_that_was_not_seen_stands_until_it_has_been(review):
    review.apply(Edit("", [5], "mark", "confirmed", seen=0, window="a"))
    assert review.apply(Edit("", [5, 6], "mark", "dismissed", seen=0, window="b")) == 1
    assert review.marks("") == {5: ("confirmed", ""), 6: ("dismissed", "")}
    assert review.apply(Edit("", [5], "mark", "dismissed", seen=2, window="b")) == 0
    assert review.marks("")[5] == ("dismissed", "")


def test_two_people_typing_on_one_row_both_keep_their_words(review):
    for window, was, value in (("a", "", "re"), ("b", "", "re"), ("a", "re", "retest"), ("b", "re", "real")):
        note(review, window, was, value)
    assert sorted(review.marks("")[5][1].split(" | ")) == ["real", "retest"]
    assert note(review, "a", "retest", "") == ["real"]


def test_a_groups_note_reaches_every_member_beside_their_own(review):
    note(review, "a", "", "bad")
    note(review, "a", "", "bad", [5, 6])
    assert note(review, "a", "bad", "bad batch", [5, 6]) == ["bad | bad batch", "bad batch"]


def test_undo_gives_each_row_what_it_had_and_spares_later_work(review, tmp_path):
    review.apply(Edit("", [5], "mark", "confirmed"))
    review.apply(Edit("", [5, 6, 7], "mark", "dismissed", id="all"))
    review.apply(Edit("", [7], "mark", "confirmed", window="b"))
    assert Review(tmp_path).apply(Edit(undo=["all"])) == 1
    assert review.marks("") == {5: ("confirmed", ""), 7: ("confirmed", "")}


def test_an_edit_that_arrives_twice_counts_once(review, tmp_path):
    first = Edit("", [5], "note", "once", id="first")
    review.apply(first)
    note(review, "", "once", "twice")
    Review(tmp_path).apply(first)
    assert review.marks("") == {5: ("", "twice")}


def test_a_window_gets_what_it_lacks_in_any_field_of_its_sheet(review):
    for sheet, field in (("", "mark"), ("", "cell Lead"), ("June", "mark")):
        review.apply(Edit(sheet, [5], field, "confirmed"))
    assert review.since("", 1) == {
        "revision": 3,
        "complete": False,
        "changes": [(5, "cell Lead", "confirmed")],
    }
    assert review.since("", 3)["changes"] == []
    assert review.since("", 99) == review.since("", None)


def test_damage_costs_only_the_entries_that_it_hits(review, tmp_path):
    for line in (5, 6, 7):
        review.apply(Edit("", [line], "mark", "confirmed"))
    journal = tmp_path / "review.jsonl"
    journal.write_bytes(journal.read_bytes().replace(b"[5]", b"\xff\0")[:-4])
    (tmp_path / "marks.json").write_text('{"": {"2": ["dismissed", "a \\"}\\": {"], "3": ["conf')
    damaged = Review(tmp_path)
    damaged.apply(Edit("", [8], "mark", "confirmed"))
    assert (list(damaged.marks("")), damaged.marks("")[2], damaged.damaged) == (
        [2, 6, 8],
        ("dismissed", 'a "}": {'),
        True,
    )
    damaged.accept_damage()
    assert not Review(tmp_path).damaged
