"""A file that a reference or a fill reads is a part of the spec."""

from pathlib import Path

import pytest

from tunesmith.specs.loading import spec_from

FILES = ["k/factor.txt", "k/f.csv", "k/data/small/a_1.npy", "k/data/small/a_2.npy", "top.bin"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k/data/small").mkdir(parents=True)
    for name in FILES:
        Path(name).write_text("2")


def reference_of(line):
    Path("k/f.py").write_text(f"def reference(n):\n    {line}\n")
    return spec_from({"kernel": "k", "reference": "f.py:reference"}, Path("k/k.yaml")).reference


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("(Path(__file__).parent / 'factor.txt').read_text()", FILES[:1]),
        ("open('k/factor.txt')", FILES[:1]),
        ("Path(__file__).with_suffix('.csv')", FILES[1:2]),
        ("np.load(HERE / 'data' / 'small' / f'a_{n}.npy')", FILES[2:4]),
        ("np.load('data/small/a_%d.npy' % n)", FILES[2:4]),
        ("np.load(join(HERE, 'data/small', 'a_' + str(n) + '.npy'))", FILES[2:4]),
        ("(HERE / 'data/small').iterdir()", FILES[2:4]),
        ("np.fromfile(HERE.parent / 'top.bin')", FILES[4:]),
        ("cache = 'top.bin'; np.save(cache, np.load(cache))", FILES[4:]),
        ("return {'data': f'{n}', 'k': 'factor'}", []),
        ("print(n, file=open('top.bin', 'a'))", []),
        ("log = HERE / 'factor.txt'; log.write_text('called')", []),
        ("np.savetxt('k/f.csv', n); Path('top.bin').open(mode='wb')", []),
    ],
)
def test_what_is_read_counts_and_what_is_only_written_does_not(line, read):
    before = reference_of(line)
    assert list(before.depends_on) == read
    for name in FILES:
        Path(name).write_text("3")
    assert (reference_of(line).digest != before.digest) == bool(read)
