import pytest

from mdv_dash.backend.wording import count, number, number_near, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.012345, "0.0123"),
        (15.81, "15.8"),
        (100, "100"),
        (-999, "-999"),
        (1234567.8, "1,234,568"),
        (3e-9, "3e-9"),
        (2.5e300, "2.5e300"),
        (-0.0, "0"),
        (float("nan"), "blank"),
    ],
)
def test_numbers_read_as_people_write_them(value, text):
    assert number(value) == text


def test_close_values_get_the_digits_that_tell_them_apart():
    assert [number_near(value, 0.7) for value in (1013.2, 1013.9)] == ["1,013.2", "1,013.9"]


def test_counts_and_shares():
    assert [count(1, "row"), count(2140, "row")] == ["1 row", "2,140 rows"]
    assert [percent(0), percent(0.001), percent(0.25)] == ["0%", "under 1%", "25%"]
