import pytest

from mdv_dash.backend.errors import SettingsError
from mdv_dash.web.panels.settings_entry import _codes


@pytest.mark.parametrize("text", ["98; 99", "98, 99", "98 99"])
def test_codes_may_be_parted_in_any_plain_way(text):
    assert _codes("Q1", text) == [98, 99]


def test_a_comma_between_digits_is_not_guessed_at():
    with pytest.raises(SettingsError, match="point for decimals"):
        _codes("Q1", "98,99")
