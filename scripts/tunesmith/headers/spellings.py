"""How a device's own words become the identity that results are filed under."""

from tunesmith.devices.naming import (
    VENDOR_SPELLINGS,
    Identity,
    canonical,
    is_shared_name,
    unify_vendor,
)
from tunesmith.headers.catalog import Group
from tunesmith.settings.imports import Aliases


def spelling_tables(aliases: Aliases) -> dict[str, dict[str, str]]:
    """By their names in C++. In each, the first key that matches in any letter case counts."""
    vendors = {unify_vendor(old): unify_vendor(new) for old, new in aliases.vendors.items()}
    return {
        "vendor_spellings": VENDOR_SPELLINGS,
        "vendor_aliases": vendors,
        "device_aliases": aliases.devices,
    }


def memberships(identity: Identity, aliases: Aliases) -> list[Group]:
    """The groups that a device belongs to, narrowest first, as in `cpp/device.hpp`."""
    tables = spelling_tables(aliases)
    kind, vendor, architecture, name = canonical(identity)
    vendor = _respell(vendor, tables["vendor_aliases"])
    name = _respell(name, tables["device_aliases"])
    # Imported results often name a device without its architecture, or even its vendor.
    namesakes = [Group("device", kind, vendor, "", name), Group("device", kind, "", "", name)]
    groups = [
        Group("device", kind, vendor, architecture, name),
        *([] if is_shared_name(name) else namesakes),
        Group("architecture", kind, vendor, architecture),
        Group("vendor", kind, vendor),
        Group("type", kind),
        Group("global"),
    ]
    return list(dict.fromkeys(groups))


def _respell(name: str, table: dict[str, str]) -> str:
    return next((new for old, new in table.items() if old.casefold() == name.casefold()), name)
