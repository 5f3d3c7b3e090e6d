"""The settings of the savings on the host, as `cpp/savings/settings.cpp` reads them."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from tunesmith.cpp_literals import encoded, item
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

SAVINGS_VARIABLE = "TUNESMITH_SAVINGS"

Savings = Mapping[str, int]


def spelt(savings: Savings) -> str:
    return ",".join(f"{name}={value}" for name, value in savings.items())


def savings_by_device(defaults: Path) -> dict[tuple[str, str], str]:
    """By the names that a driver gives to its platform and its device.

    Where several machines or drivers measured one device, a saving must have paid on all.
    """
    query = """SELECT reported_platform, reported_name, min(settings) FROM savings
               GROUP BY reported_platform, reported_name, saving ORDER BY 1, 2, saving"""
    found = defaultdict(list)
    with read_database(defaults, RESULTS) as database:
        for platform, name, settings in database.execute(query):
            if settings:
                found[platform, name].append(settings)
    return {device: ",".join(settings) for device, settings in found.items()}


def savings_table(by_device: Mapping[tuple[str, str], str]) -> str:
    """C++ that defines the library's table."""
    texts = (text for key, own in by_device.items() for text in (*key, own))
    items = "".join(f"{item(encoded(text))}, " for text in texts)
    return f'extern "C" const char* const measured_savings[] = {{{items}nullptr}};\n'
