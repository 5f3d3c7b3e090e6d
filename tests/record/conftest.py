import pytest
from record.shifting import LOADERS, Workplace, build_shift


@pytest.fixture(scope="session")
def shift_programs(tmp_path_factory):
    """By the loader that each links. The one under None opens its loader."""
    if not all(LOADERS.values()):
        pytest.skip("the two loaders come from wheels for x86-64")
    folder = tmp_path_factory.mktemp("shift")
    kinds = enumerate({**LOADERS, None: None}.items())
    return {kind: build_shift(folder / f"shift{i}", loader=loader) for i, (kind, loader) in kinds}


@pytest.fixture
def place(tmp_path, shift_programs):
    return Workplace(tmp_path, shift_programs["with layers"])


@pytest.fixture(
    params=[
        ("with layers", "links", ()),
        ("with layers", "opens", ("LD_PRELOAD",)),
        ("without layers", "links", ()),
        ("without layers", "opens", ()),
    ],
    ids=lambda each: "-".join([*each[:2], *(f"no {name}" for name in each[2])]),
)
def each_way_in(request, tmp_path, shift_programs):
    """A workplace for each way that calls reach us, and the variables to leave out."""
    loader, how, without = request.param
    place = Workplace(tmp_path, shift_programs[loader if how == "links" else None])
    place.environment["LOADER"] = str(LOADERS[loader])
    return place, without
