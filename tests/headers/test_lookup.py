"""Which entry the lookup chooses for a device and a size, and when it refuses."""

import pytest
from headers.fleets import Fleet
from headers.lookup_inputs import COARSE, H200, IDENTITIES, TILED, device

from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.lookup import lookup


@pytest.fixture(scope="module")
def tiled(tmp_path_factory):
    fleet = Fleet(tmp_path_factory.mktemp("tiled"))
    big, small = {"TILE": 64, "ROWS": 8}, {"TILE": 4, "ROWS": 1}
    measured = 1000 + 4 * (2048 + 64)
    fleet.shortlist(TILED, H200, {"m": 2048, "n": 2048}, big, small, local_memory=measured)
    for length in range(5):
        fleet.shortlist(TILED, H200[:length], {"m": 64, "n": 64}, {"TILE": 16, "ROWS": 2})
    fleet.write()
    return read_catalog(*fleet.databases)["tiled"]


@pytest.mark.parametrize(
    ("asker", "m", "n", "expected"),
    [
        (device(), 2048, 2048, ("device", 64)),
        (device(), 512, 512, ("device", 64)),
        (device(), 256, 256, ("device", 16)),  # nearer to 64 than to 2048, by ratio
        (device(), 1000, 2048, ("device", 4)),
        (device(items=256), 2048, 2048, ("device", 4)),
        (device(("gpu", "NVIDIA Corporation", "SM9.0", "H100")), 64, 1, ("architecture", 16)),
        (device(("gpu", "NVIDIA", "SM8.0", "H200")), 64, 1, ("vendor", 16)),
        (device(("gpu", "AMD", "SM9.0", "H200")), 64, 1, ("type", 16)),
        (device(("cpu", "NVIDIA", "SM9.0", "H200")), 64, 1, ("global", 16)),
        (device(), 37, 1000, "nothing_fits"),
        (device(), 2048, 20_000, "nothing_fits"),  # local memory grows with n
        (device(), 2**31, 64, "nothing_fits"),  # the kernel takes m as an int
        (device(), 0, 64, "size_range"),
        (device(extensions=()), 64, 64, "extension"),
    ],
)
def test_levels_sizes_and_limits(tiled, asker, m, n, expected):
    choice = lookup(tiled, asker, {"m": m, "n": n})
    assert expected == (
        choice if isinstance(choice, str) else (choice.level, choice.parameters["TILE"])
    )


def test_local_memory_is_what_was_measured_plus_what_the_size_adds(tiled):
    assert lookup(tiled, device(), {"m": 2048, "n": 3000}).local_memory == 1000 + 4 * (3000 + 64)


def test_a_global_size_drops_a_remainder_only_where_tuning_checked_that(tmp_path):
    fleet = Fleet(tmp_path)
    fleet.shortlist(COARSE, (), {"m": 64, "n": 64}, {"WORK": 4}, {"WORK": 1})
    fleet.shortlist(COARSE, (), {"m": 4001, "n": 64}, {"WORK": 4})
    fleet.write()
    coarse = read_catalog(*fleet.databases)["coarse"]
    chosen = [
        lookup(coarse, device(), {"m": m, "n": 37}).parameters["WORK"] for m in (60, 61, 3999)
    ]
    assert chosen == [4, 1, 4]


def test_an_entry_serves_only_the_sizes_that_it_has_evidence_for(tmp_path):
    fleet, size = Fleet(tmp_path), {"m": 64, "n": 64}
    fleet.shortlist(COARSE, H200, size, {"WORK": 4}, serves="n % 4 == 0")
    fleet.shortlist(COARSE, (), size, {"WORK": 1})
    fleet.refuse(COARSE, (), {"m": 64, "n": 1001})
    fleet.refuse(COARSE, IDENTITIES[1], None)
    fleet.refuse(TILED, H200, size | {"gone": 1})
    fleet.shortlist(COARSE, H200[:3], size, {"WORK": 2}, serves="gone == 1")
    fleet.write()
    catalog = read_catalog(*fleet.databases)

    def work(n, identity=H200, key="coarse"):
        choice = lookup(catalog[key], device(identity), {"m": 64, "n": n})
        return choice if isinstance(choice, str) else choice.parameters["WORK"]

    assert [work(n) for n in (64, 68, 63, 1001, 1002)] == [4, 4, 1, "known_wrong", 1]
    assert work(64, IDENTITIES[1]) == work(64, key="tiled") == "known_wrong"
    assert work(65, key="tiled") == "nothing_fits"


def test_a_tuned_size_of_like_alignment_is_preferred_unless_it_is_far(tmp_path):
    fleet = Fleet(tmp_path)
    for n, work in ((4096, 4), (3001, 2), (64, 1)):
        fleet.shortlist(COARSE, (), {"m": 64, "n": n}, {"WORK": work})
    fleet.write()
    coarse = read_catalog(*fleet.databases)["coarse"]
    tuned = [lookup(coarse, device(), {"m": 64, "n": n}).tuned_size for n in (4099, 3000, 201)]
    assert [size["n"] for size in tuned] == [3001, 4096, 64]
