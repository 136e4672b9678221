import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mdv_dash import Settings, read_table
from mdv_dash.backend.tables.table import UnclearTable

HOURS = pd.date_range("2013-05-08 22:00", periods=60, freq="7h")
DAYS = pd.date_range("2013-05-08", periods=60)
MONTHS = pd.date_range("2010-09-01", periods=60, freq="MS")
QUARTERS = pd.date_range("2010-07-01", periods=60, freq="QS")


def seconds(stamps):
    return stamps.as_unit("s").asi8


def read(settings=None, **columns):
    frame = pd.DataFrame(columns)
    return read_table(frame.assign(y=np.random.default_rng(0).normal(size=len(frame))), settings)


@pytest.mark.parametrize(
    ("stamps", "form", "said"),
    [
        *[
            (DAYS, form, "8 May 2013")
            for form in (
                *(
                    "%Y-%m-%d",
                    "%Y/%m/%d",
                    "%d.%m.%Y",
                    "%d.%m.%y",
                    "%d/%m/%Y",
                    "%m/%d/%Y",
                    "%m/%d/%y",
                    "%Y%m%d",
                ),
                *("%y-%m-%d", "%d %B %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%a, %d %b %Y"),
            )
        ],
        *[
            (HOURS, form, "8 May 2013, 22:00")
            for form in ("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M:%S,000", "%m/%d/%Y %I:%M %p")
        ],
        *[
            (MONTHS, form, "September 2010")
            for form in ("%Y-%m", "%b %Y", "%b-%y", "%m/%Y", "%YM%m", "%Y %b")
        ],
        *[(MONTHS, form, "September 2010") for form in ("%d/%m/%Y", "%m/%d/%Y")],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_dates_as_people_write_them(stamps, form, said):
    cells = stamps.strftime(form)
    time = read(when=cells).time
    assert_array_equal(time.values, seconds(stamps))
    assert (time.name, time.is_date, time.text(time.values[0])) == ("when", True, said)
    assert_array_equal(read(when=cells[::-1]).time.values, seconds(stamps)[::-1])


@pytest.mark.parametrize(
    ("columns", "stamps", "said"),
    [
        ({"when": HOURS}, HOURS, "8 May 2013, 22:00"),
        ({"when": DAYS.date}, DAYS, "8 May 2013"),
        ({"when": QUARTERS.to_period("Q")}, QUARTERS, "Q3 2010"),
        ({"when": QUARTERS.to_period("Q").astype(str)}, QUARTERS, "Q3 2010"),
        ({"timestamp": HOURS.strftime("%Y%m%d%H%M%S")}, HOURS, "8 May 2013, 22:00"),
        ({"timestamp": seconds(HOURS) * 1000}, HOURS, "8 May 2013, 22:00"),
        ({"year": MONTHS.year, "month": MONTHS.month}, MONTHS, "September 2010"),
        ({"Yr Sold": MONTHS.year, "Mo Sold": MONTHS.strftime("%b")}, MONTHS, "September 2010"),
        ({"year": QUARTERS.year, "qtr": QUARTERS.quarter}, QUARTERS, "Q3 2010"),
        (
            {"year": 2013, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour},
            HOURS,
            "8 May 2013, 22:00",
        ),
        ({"Date": HOURS.date, "Time": HOURS.strftime("%H:%M")}, HOURS, "8 May 2013, 22:00"),
        ({"Date": HOURS.date, "Time": HOURS.time}, HOURS, "8 May 2013, 22:00"),
        ({"stamp": HOURS, "year": 2013, "month": HOURS.month, "day": HOURS.day}, HOURS, "8 May 2013, 22:00"),
    ],
)
def test_types_and_parts_make_one_stamp(columns, stamps, said):
    table = read(**columns)
    assert (table.named("time"), table.named("measurement")) == (list(columns)[:1], ["y"])
    assert_array_equal(table.time.values, seconds(stamps))
    assert table.time.text(table.time.values[0]) == said


@pytest.mark.parametrize("as_text", [False, True])
def test_a_time_zone_orders_by_the_instant_and_speaks_by_the_clock(as_text):
    stamps = pd.date_range("2024-10-26 22:00", periods=30, freq="h", tz="Europe/Berlin")
    time = read(when=stamps.astype(str) if as_text else stamps).time
    assert_array_equal(time.values, seconds(stamps))
    assert [time.text(time.values[row]) for row in (0, 6)] == [
        "26 October 2024, 22:00",
        "27 October 2024, 03:00",
    ]


@pytest.mark.parametrize(
    ("name", "values", "said"),
    [
        ("Year", np.arange(1987, 2017), "1987"),
        ("time", 1990.25 + np.arange(30) / 4, "Q2 1990"),
        ("Week", np.arange(12, 42), "week 12"),
    ],
)
def test_numbers_as_time(name, values, said):
    table = read(**{name: values})
    assert_array_equal(table.time.values, values)
    assert_array_equal(table.numbers(name), values)
    assert (table.time.is_date, table.time.text(values[0])) == (False, said)


def test_a_schedule_is_time_and_a_time_that_was_measured_is_not():
    subject, day = np.repeat(np.arange(40), 5), np.tile([0, 1, 3, 7, 14], 40)
    stayed = day <= np.random.default_rng(1).choice([3, 7, 14], 40)[subject]
    assert read(subject=subject[stayed], day=day[stayed]).named("time") == ["day"]
    survival = np.random.default_rng(1).geometric(0.05, 200)
    assert read(centre=subject // 4, time=survival).named("measurement") == ["time", "y"]


def test_dates_that_could_be_either_are_asked_about():
    cells = ["01/01/2024", "03/04/2024", "05/04/2024", "11/06/2024"]
    with pytest.raises(UnclearTable, match="Line 2 has '03/04/2024' in column 'when'") as caught:
        read(when=cells)
    assert caught.value.setting == "date_order"
    for order, said in (("day-first", "3 April 2024"), ("month-first", "4 March 2024")):
        time = read(Settings(date_order=order), when=cells).time
        assert time.text(time.values[1]) == said
    assert read(Settings(roles={"when": "label"}), when=cells).time is None
    assert read(when=cells, due=["25/04/2024"] * 4).assumed["date_order"] == "day-first"


def test_one_odd_cell_does_not_outvote_the_dates():
    time = read(when=["soon", "05/13/2013", None, *DAYS[3:].strftime("%d/%m/%Y")]).time
    assert_array_equal(time.values, [np.nan] * 3 + list(seconds(DAYS[3:])))
    assert read(year=[19900, *range(1951, 2000)]).named("time") == ["year"]


def test_the_order_of_the_file_is_time_only_if_so_set():
    assert read(x=[1.5, 2.5, 4.5]).time is None
    time = read(Settings(order="time", exclude=(2,)), x=[1.5, 2.5, 4.5]).time
    assert (time.values.tolist(), time.text(3)) == ([1, 3], "row 3")


def test_any_column_can_be_the_time_by_hand():
    table = read(Settings(roles={"visit": "time"}), when=DAYS[:3], visit=["V10", "V2", "V1"])
    assert (table.named("time"), table.time.values.tolist(), table.time.text(2)) == (
        ["visit"],
        [2, 1, 0],
        "V10",
    )
