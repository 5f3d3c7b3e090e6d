"""Replay leave-one-device-out on spaces that were measured in full, beside CLBlast's two rules.

    python benchmarks/replay_defaults.py FOLDER [--kernels convolution_milo dedispersion_milo]

FOLDER holds `<kernel>/<device>.csv.gz`. Each device is searched alone. The device left out
then gets the default of its narrowest known group, and the score is the share of its true optimum.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from tunesmith.defaults.candidates import candidates_for
from tunesmith.defaults.cases import CaseResults, KernelResults, cases_of
from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.shortlists import default_rows
from tunesmith.devices.identity import Identity
from tunesmith.digests import canonical_json
from tunesmith.search import create_search
from tunesmith.specs.listed_space import ListedSpace
from tunesmith.specs.space import Configuration

ARCHITECTURES = {
    "A100": ("NVIDIA", "SM8.0"),
    "A4000": ("NVIDIA", "SM8.6"),
    "A6000": ("NVIDIA", "SM8.6"),
    "MI250X": ("AMD", "gfx90a"),
    "W6600": ("AMD", "gfx1032"),
    "W7800": ("AMD", "gfx1100"),
    "RTX_2080_Ti": ("NVIDIA", "SM7.5"),
    "RTX_Titan": ("NVIDIA", "SM7.5"),
    "RTX_3060_laptop": ("NVIDIA", "SM8.6"),
    "RTX_3090": ("NVIDIA", "SM8.6"),
}
BATCH = 4

Times = dict[Configuration, float | None]  # None: it failed
Fleet = Mapping[Identity, Times]


def read_spaces(folder: Path) -> tuple[list[str], dict[Identity, Times]]:
    fleet = {}
    for path in sorted(folder.glob("*.csv.gz")):
        name, table = path.name.removesuffix(".csv.gz"), pd.read_csv(path)
        names = list(table.columns[:-3])
        outcomes = zip(
            table[names].to_numpy().tolist(), table["time_ms"], table["status"], strict=True
        )
        fleet[Identity("gpu", *ARCHITECTURES[name], name)] = {
            tuple(values): time if status == "ok" else None for values, time, status in outcomes
        }
    if not fleet:
        raise SystemExit(f"{folder} holds no <device>.csv.gz")
    return names, fleet


def searched(space: ListedSpace, truth: Times, evaluations: int, seed: int) -> Times:
    search, seen = create_search("auto", space, seed), Times()
    while proposals := search.propose(min(BATCH, evaluations - len(seen))):
        for configuration in proposals:
            seen[configuration] = truth[configuration]
            search.observe(configuration, truth[configuration])
        if len(seen) == evaluations:
            break
    return seen


def case_of(names: Sequence[str], fleet: Fleet) -> CaseResults:
    trials = pd.DataFrame(
        (device.name, canonical_json(dict(zip(names, values, strict=True))), time or np.nan)
        for device, times in fleet.items()
        for values, time in times.items()
    ).set_axis(["device", "parameters", "time_ms"], axis="columns")
    status = np.where(trials["time_ms"].isna(), "launch_error", "ok")
    trials = trials.assign(size="{}", status=status, local_memory=np.nan)
    results = KernelResults(KernelVersion("1", "kernel"))
    [case] = cases_of(results, trials, {device.name: device for device in fleet})
    return case


def values_of(names: Sequence[str], text: object) -> Configuration:
    parameters = json.loads(str(text))
    return tuple(parameters[name] for name in names)


def after_round_two(names: Sequence[str], fleet: Fleet, truth: Fleet) -> Fleet:
    candidates = [values_of(names, text) for text in candidates_for(case_of(names, fleet), {})]
    return {
        d: times | {each: truth[d].get(each) for each in candidates} for d, times in fleet.items()
    }


def our_shortlist(names: Sequence[str], fleet: Fleet, unseen: Identity) -> list[Configuration]:
    lists: dict[tuple[str, ...], list[Configuration]] = defaultdict(list)
    for row in default_rows(case_of(names, fleet), {}, {}):
        group = (row["level"], row["type"], row["vendor"], row["architecture"])
        lists[group].append(values_of(names, row["parameters"]))
    levels = {"architecture": 3, "vendor": 2, "type": 1, "global": 0}
    keys = ((level, *unseen[:n], *[""] * (3 - n)) for level, n in levels.items())
    return next(lists[key] for key in keys if key in lists)


def sections_for(
    fleet: Fleet, unseen: Identity, narrowest: int
) -> list[dict[Configuration, float]]:
    """CLBlast's files leave failures out."""
    groups = ([d for d in fleet if d[:n] == unseen[:n]] for n in range(narrowest, -1, -1))
    return [{c: t for c, t in fleet[d].items() if t} for d in next(filter(None, groups))]


def clblast_2016(sections: list[dict[Configuration, float]]) -> Configuration:
    winners = [min(section, key=section.__getitem__) for section in sections]
    return tuple(map(min, zip(*winners, strict=True)))


def clblast_today(sections: list[dict[Configuration, float]]) -> Configuration:
    counts = Counter(configuration for section in sections for configuration in section)
    most, how_many = max(counts.values()), Counter(counts.values())
    if most < len(sections):
        if most == 1:
            return clblast_2016(sections)
        most -= how_many[most - 1] > how_many[most]
    bests = [min(section.values()) for section in sections]
    return min(
        (configuration for configuration, count in counts.items() if count == most),
        key=lambda c: sum(s[c] / best for s, best in zip(sections, bests, strict=True) if c in s),
    )


def choices(
    names: Sequence[str], fleet: Fleet, truth: Fleet, unseen: Identity
) -> Iterator[tuple[str, list[Configuration]]]:
    exchanged = after_round_two(names, fleet, truth)
    yield "CLBlast 2016, per-parameter minimum", [clblast_2016(sections_for(fleet, unseen, 2))]
    yield "CLBlast today", [clblast_today(sections_for(fleet, unseen, 3))]
    yield "CLBlast today, global level", [clblast_today(sections_for(fleet, unseen, 0))]
    yield "CLBlast today, given our round two", [clblast_today(sections_for(exchanged, unseen, 3))]
    for remark, results in (("", exchanged), (", imports only", fleet)):
        shortlist = our_shortlist(names, results, unseen)
        yield f"our single default{remark}", shortlist[:1]
        yield f"best of our shortlist of four{remark}", shortlist


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kernels", nargs="+", default=["convolution_milo", "dedispersion_milo"])
    parser.add_argument("--evaluations", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    shares: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for kernel in arguments.kernels:
        names, truth = read_spaces(arguments.folder / kernel)
        spaces = {device: ListedSpace(names, times) for device, times in truth.items()}
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            found = {
                device: searched(spaces[device], times, arguments.evaluations, 100 * seed + number)
                for number, (device, times) in enumerate(truth.items())
            }
            for unseen, times in truth.items():
                others = {device: seen for device, seen in found.items() if device != unseen}
                optimum = min(filter(None, times.values()))
                for rule, chosen in choices(names, others, truth, unseen):
                    share = max(optimum / (times.get(each) or np.inf) for each in chosen)
                    shares[rule].append((share, f"{kernel} on {unseen.name}"))
    rows = [(rule, np.mean([s for s, _ in runs]), *min(runs)) for rule, runs in shares.items()]
    print(tabulate(rows, ["rule", "mean", "worst run", "which"], floatfmt=".3f"))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
