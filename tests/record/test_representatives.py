"""Which launches stand for a kernel's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tunesmith.record.process_logs import LaunchClass, LaunchLine, Sample
from tunesmith.record.representatives import (
    MAX_REPRESENTATIVES,
    Representative,
    representatives,
    typical_launch,
)


def line(grid=64, scalar=1, **facts):
    fixed = {"line": "launch", "slot": 0, "program": "", "kernel": "k", "group": (), "offset": ()}
    return LaunchLine(**fixed, grid=(grid,), arguments=[{"value": f"{scalar:02x}"}], **facts)


def launches(grid, scalar, count, each_ms, first_ms=0, reason="", variety=100, exact=False):
    kept = line(grid, scalar, reason=reason, variety=variety)
    return Representative(kept, count, count * each_ms + first_ms, each_ms, exact)


@pytest.mark.parametrize(
    ("varieties", "times", "ordinal"),
    [
        ([0, 66, 100, 100], [1, 1, 1, 1], 8),  # a warm-up on zeros
        ([100, 100, 100, 30], [1, 1, 1, 1], 4),  # one input was cleared in the end
        ([100, 100, 100, 100], [500, 1, 1, 0.01], 4),  # a cold start, and an idle launch
    ],
)
def test_the_launch_that_is_kept_is_typical_in_data_and_time(varieties, times, ordinal):
    samples = tuple(
        Sample(line(ordinal=2**i, variety=variety), ms)
        for i, (variety, ms) in enumerate(zip(varieties, times, strict=True))
    )
    launch_class = LaunchClass(samples, 10, sum(times) + 6, min(times))
    assert typical_launch(launch_class).line.ordinal == ordinal


def test_a_slow_warm_up_does_not_stand_for_real_launches():
    warm_up, real = launches(64, 1, 1, 1, first_ms=99, variety=0), launches(64, 16, 10, 1)
    assert [(each.line, each.launches) for each in representatives([warm_up, real])] == [
        (real.line, 11)
    ]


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
    assert len(chosen) <= MAX_REPRESENTATIVES and not any(each.line.reason for each in chosen)
    assert bool(chosen) == any(not each.line.reason for each in classes)
    for total in ("launches", "device_ms") if chosen else ():
        sums = [sum(getattr(each, total) for each in side) for side in (chosen, classes)]
        assert sums[0] == pytest.approx(sums[1])
