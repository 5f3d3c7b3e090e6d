"""OpenCL's image formats, and how their pixels lie in a host array."""

import math
from typing import Any

import numpy as np

from tunesmith.opencl.interface import Grid, ImageLayout
from tunesmith.outcomes import Unfit

# In the order of their codes: each order's channels, and each type's number on the host.
_FIRST_ORDER, _FIRST_TYPE = 0x10B0, 0x10D0
_ORDERS = {
    **{"R": 1, "A": 1, "RG": 2, "RA": 2, "RGB": 3, "RGBA": 4, "BGRA": 4, "ARGB": 4},
    **{"INTENSITY": 1, "LUMINANCE": 1, "RX": 2, "RGX": 3, "RGBX": 4, "DEPTH": 1},
    **{"DEPTH_STENCIL": 2, "SRGB": 3, "SRGBX": 4, "SRGBA": 4, "SBGRA": 4, "ABGR": 4},
}
_TYPES = {
    **{"SNORM_INT8": "i1", "SNORM_INT16": "i2", "UNORM_INT8": "u1", "UNORM_INT16": "u2"},
    **{"UNORM_SHORT_565": "u2", "UNORM_SHORT_555": "u2", "UNORM_INT_101010": "u4"},
    **{"SIGNED_INT8": "i1", "SIGNED_INT16": "i2", "SIGNED_INT32": "i4"},
    **{"UNSIGNED_INT8": "u1", "UNSIGNED_INT16": "u2", "UNSIGNED_INT32": "u4"},
    **{"HALF_FLOAT": "f2", "FLOAT": "f4", "UNORM_INT24": "u4", "UNORM_INT_101010_2": "u4"},
}
_PACKED = ("UNORM_SHORT_5", "UNORM_INT_1", "UNORM_INT24")  # one number holds every channel
ORDER_CODES = {name: code for code, name in enumerate(_ORDERS, _FIRST_ORDER)}
TYPE_CODES = {name: code for code, name in enumerate(_TYPES, _FIRST_TYPE)}


def layout_named(image_format: str, shape: Grid, is_array: bool) -> ImageLayout:
    order, _, channel = image_format.upper().replace("CL_", "").partition("/")
    if order not in _ORDERS or channel not in _TYPES:
        raise Unfit("bad_arguments", f"`{image_format}` is no format such as RGBA/FLOAT")
    return ImageLayout(ORDER_CODES[order], TYPE_CODES[channel], shape, is_array)


def host_layout(layout: ImageLayout) -> tuple[np.dtype[Any], int]:
    """The type of the host array's items, and their number."""
    order = next((k for k, code in ORDER_CODES.items() if code == layout.channel_order), None)
    channel = next((k for k, code in TYPE_CODES.items() if code == layout.channel_type), None)
    if not (order and channel):
        raise Unfit("unsupported", "an image has a format of its vendor's own")
    channels = 1 if channel.startswith(_PACKED) else _ORDERS[order]
    return np.dtype(_TYPES[channel]), math.prod(layout.shape) * channels
