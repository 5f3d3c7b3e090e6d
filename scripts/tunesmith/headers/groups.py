"""The groups of devices that share shortlists, and which of them a device belongs to."""

from collections.abc import Mapping
from typing import NamedTuple

from tunesmith.devices.naming import Identity, aliased, canonical, is_shared_name

Spellings = Mapping[str, Mapping[str, str]]


class ShortlistGroup(NamedTuple):
    """Fields that the level does not use are empty."""

    level: str
    type: str = ""
    vendor: str = ""
    architecture: str = ""
    name: str = ""


def memberships(identity: Identity, spellings: Spellings) -> list[ShortlistGroup]:
    """Narrowest first, as in `cpp/device.hpp`."""
    kind, vendor, architecture, name = canonical(identity)
    vendor = aliased(vendor, spellings["vendor_aliases"])
    name = aliased(name, spellings["device_aliases"])
    # Imported results often name a device without its architecture, or even its vendor.
    namesakes = [ShortlistGroup("device", kind, each, "", name) for each in (vendor, "")]
    groups = [
        ShortlistGroup("device", kind, vendor, architecture, name),
        *([] if is_shared_name(name) else namesakes),
        *([ShortlistGroup("architecture", kind, vendor, architecture)] if architecture else []),
        ShortlistGroup("vendor", kind, vendor),
        ShortlistGroup("type", kind),
        ShortlistGroup("global"),
    ]
    return list(dict.fromkeys(groups))
