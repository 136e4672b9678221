import pytest

from mdv_dash.web.wording import on_screen, time_left


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("k_max=10 is below k_min=20. Raise k_max.", "k max = 10 is below k min = 20. Raise k max."),
        ("db_share must be a number.", "DB share β must be a number."),
        ("trim must be a number.", "Trim must be a number."),
        ("Set the decimal mark (decimal) to '.' or ','.", "Set the decimal mark to '.' or ','."),
        ("The header of 'k_max' isn't within “k_min”.", "The header of 'k_max' isn't within “k_min”."),
    ],
)
def test_settings_are_called_as_the_dialog_calls_them(message, shown):
    assert on_screen(message) == shown


def test_the_time_left_is_round():
    assert [time_left(seconds)[6:-5] for seconds in (0.3, 23, 58, 400)] == ["5 s", "25 s", "1 min", "7 min"]
