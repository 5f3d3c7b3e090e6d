AXES = ("LOCAL_X", "LOCAL_Y", "LOCAL_Z")


def split_id(identifier: str) -> tuple[str, dict[str, int]]:
    """The kernel and global size of an id that tunesmith wrote. Other ids have no size."""
    name, *extents = identifier.rsplit("_", 3)
    if len(extents) != 3 or not all(extent.isdecimal() for extent in extents):
        return identifier, {}
    return name, dict(zip("xyz", map(int, extents), strict=True))
