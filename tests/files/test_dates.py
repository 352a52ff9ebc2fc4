"""Dates in other languages, with other words around them, and in more than one order."""

from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newstide.errors import NewstideError
from newstide.files.dates import read_dates


def days(*written, **options):
    return read_dates(pl.Series(written), **options)["date"].to_list()


@pytest.mark.parametrize(
    "written",
    [
        *("9. maj 2016", "Montag, 9. Mai 2016, 10:30 Uhr", "lundi 9 mai 2016 à 10h30", "9-mei-16"),
        *("lun, 9 de mayo de 2016", "9 de maio de 2016", "9 maggio 2016", "9. toukokuuta 2016"),
        *(
            "9 мая 2016 г.",
            "9 maja 2016 r.",
            "2016. május 9.",
            "2016 m. gegužės 9 d.",
            "9 Μαΐου 2016",
        ),
        *("2016年5月9日 10:30", "2016년 5월 9일", "9 مايو 2016", "9 मई 2016", "9 Mayıs 2016"),
        *("ngày 9 tháng 5 năm 2016", "May 9, 2016 Monday 9:20 AM GMT", "May 9, 2016, Late Edition"),
        *("Updated 10:30 AM ET, Mon May 9, 2016", "Mon May 09 10:30:00 +0000 2016"),
        *("2016-05-09Z", "2016-05-09, 10:30 | News", "Published: 2016/05/09", "20160509T103000Z"),
    ],
)
def test_one_day_in_many_forms(written):
    assert read_dates(pl.Series([written])).row(0) == (date(2016, 5, 9), None)


def test_a_month_alone_junk_and_a_day_that_does_not_exist():
    assert read_dates(pl.Series(["février 2016"])).row(0) == (date(2016, 2, 1), "month")
    assert days("Opdateret 13.05.2016 kl. 10.30", "31. februar 2016") == [date(2016, 5, 13), None]


@pytest.mark.parametrize("written", [["20-01-13"], ["20/01/13", "20/01/14", "20/01/15"]])
def test_a_year_that_could_come_first_asks(written):
    with pytest.raises(NewstideError, match=r"ambiguous.*ymd"):
        days(*written)
    assert days(*written, date_format="ymd")[0] == date(2020, 1, 13)
    assert days(*written, date_format="dmy")[0] == date(2013, 1, 20)


def test_another_date_settles_where_the_year_is():
    assert days("20-01-13", "99-01-13")[0] == date(2020, 1, 13)
    assert days("20-01-13", "20-01-99")[0] == date(2013, 1, 20)


def test_a_month_that_languages_differ_on():
    assert days("9. listopada 2016", "9. svibnja 2016")[0] == date(2016, 10, 9)
    assert days("9 listopada 2016", language="pl") == [date(2016, 11, 9)]
    with pytest.raises(NewstideError, match="language"):
        days("9 listopada 2016")


MONTHS = [
    "januar februar marts april maj juni juli august september oktober november december",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "ene feb mar abr may jun jul ago sep oct nov dic",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "ledna února března dubna května června července srpna září října listopadu prosince",
]


@given(
    st.lists(st.dates(date(1700, 1, 1), date(2025, 1, 1)), max_size=5),
    st.sampled_from(MONTHS),
    st.sampled_from(["{d}. {m} {y}", "{m} {d}, {y}", "{y} {m} {d}"]),
    st.sampled_from(["", " 23:59", ", 9:05 PM EST", " (updated)", " | 3 comments"]),
)
def test_any_days_read_back(given_days, months, form, junk):
    given_days = [*given_days, date(2016, 1, 9)]
    names = months.split()
    written = (form.format(d=d.day, m=names[d.month - 1], y=d.year) + junk for d in given_days)
    assert days(*written) == given_days
