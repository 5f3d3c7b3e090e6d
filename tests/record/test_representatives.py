"""Which launches stand for a kernel's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunesmith.record.process_logs import LaunchClass, LaunchLine
from tunesmith.record.representatives import MAX_REPRESENTATIVES, representatives


def launches(grid, scalar, count, each_ms, first_ms=0, reason=""):
    line = {"line": "launch", "slot": 0, "program": "", "kernel": "k", "group": (), "offset": ()}
    first = LaunchLine(**line, grid=(grid,), arguments=[{"value": f"{scalar:02x}"}], reason=reason)
    return LaunchClass(first, count, count * each_ms + first_ms, each_ms)


def test_one_grid_has_two_only_where_a_scalar_changes_the_work():
    cold, warm = launches(64, 1, 16, 1, first_ms=100), launches(64, 16, 100, 1)
    assert [each.launches for each in representatives([cold, warm])] == [116]
    heavy = launches(64, 255, 10, 50)
    assert [each.launches for each in representatives([cold, warm, heavy])] == [10, 116]


@given(
    st.lists(
        st.builds(
            launches,
            *(st.integers(1, 1 << 20), st.integers(0, 255), st.integers(1, 999), st.floats(0, 99)),
            reason=st.sampled_from(["", "too large"]),
        ),
        max_size=12,
    )
)
def test_a_few_usable_ones_account_for_every_launch(classes):
    chosen = representatives(classes)
    assert len(chosen) <= MAX_REPRESENTATIVES and not any(each.first.reason for each in chosen)
    assert bool(chosen) == any(not each.first.reason for each in classes)
    for total in ("launches", "device_ms") if chosen else ():
        sums = [sum(getattr(each, total) for each in side) for side in (chosen, classes)]
        assert sums[0] == pytest.approx(sums[1])
