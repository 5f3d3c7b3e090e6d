"""The other names of vendors and devices, as the headers hold them."""

from tunesmith.devices.naming import VENDOR_SPELLINGS, unify_vendor
from tunesmith.headers.groups import Spellings
from tunesmith.settings.imports import Aliases


def spelling_tables(aliases: Aliases) -> Spellings:
    """By their names in C++. In each, the first key that matches in any letter case counts."""
    vendors = {unify_vendor(old): unify_vendor(new) for old, new in aliases.vendors.items()}
    return {
        "vendor_spellings": VENDOR_SPELLINGS,
        "vendor_aliases": vendors,
        "device_aliases": aliases.devices,
    }
