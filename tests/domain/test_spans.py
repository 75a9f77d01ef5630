from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.report import Timed
from domain.spans import Timeline, format_time, merge, subtract, total_length

span = st.tuples(st.integers(0, 40), st.integers(0, 40)).map(lambda pair: tuple(sorted(pair)))
spans = st.lists(span, max_size=8)


def seconds(some):
    return {second for start, end in some for second in range(start, end)}


@given(spans)
def test_merging_keeps_the_same_time_in_order_and_apart(some):
    merged = merge(some)
    assert seconds(merged) == seconds(some)
    assert total_length(merged) == len(seconds(some))
    assert all(one[1] < other[0] for one, other in pairwise(merged))


@given(spans, spans)
def test_subtracting_is_set_difference(some, holes):
    assert seconds(subtract(some, holes)) == seconds(some) - seconds(holes)


@given(spans, span)
def test_a_timeline_finds_what_a_scan_finds(some, wanted):
    items, (start, end) = [Timed(start=a, end=b) for a, b in sorted(some)], wanted
    assert Timeline(items).overlapping(start, end) == [i for i in items if i.start < end and i.end > start]
    assert Timeline(items).starting_between(start, end) == [i for i in items if start <= i.start < end]


@pytest.mark.parametrize(("time", "shown"), [(0, "0:00"), (59.99, "0:59"), (3599, "59:59"), (3725, "1:02:05")])
def test_stamps(time, shown):
    assert format_time(time) == shown


@pytest.mark.parametrize(
    ("wanted", "start"), [((9.8, 14), 10), ((6, 10.2), 0), ((8, 12), 10), ((10, 10), 10), ((5, 5), 0), ((20, 25), None)]
)
def test_a_span_belongs_to_the_item_that_covers_most_of_it(wanted, start):
    found = Timeline([Timed(start=0, end=10), Timed(start=10, end=20)]).longest_during(*wanted)
    assert (found and found.start) == start
