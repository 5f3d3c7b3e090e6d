"""CLBlast's kernel families, and the parameters that its library asks each for."""

from collections.abc import Mapping

_DIRECT = "KWID MDIMAD MDIMCD NDIMBD NDIMCD PADA PADB VWMD VWND WGD"
PARAMETERS = {
    family: tuple(names.split())
    for family, names in {
        "copy": "COPY_DIMX COPY_DIMY COPY_VW COPY_WPT",
        "gemm_routine": "XGEMM_MIN_INDIRECT_SIZE",
        "invert": "INTERNAL_BLOCK_SIZE LOCALPAD TMMWGSX TMMWGSY",
        "pad": "PAD_DIMX PAD_DIMY PAD_WPTX PAD_WPTY",
        "padtranspose": "PADTRA_PAD PADTRA_TILE PADTRA_WPT",
        "transpose": "TRA_DIM TRA_PAD TRA_SHUFFLE TRA_WPT",
        "trsv_routine": "TRSV_BLOCK_SIZE",
        "xaxpy": "VW WGS WPT",
        "xconvgemm": _DIRECT,
        "xdot": "WGS1 WGS2",
        "xgemm": "GEMMK KREG KWG KWI MDIMA MDIMC MWG NDIMB NDIMC NWG SA SB STRM STRN VWM VWN",
        "xgemm_direct": _DIRECT,
        "xgemv": "WGS1 WPT1",
        "xgemv_fast": "VW2 WGS2 WPT2",
        "xgemv_fast_rot": "VW3 WGS3 WPT3",
        "xger": "WGS1 WGS2 WPT",
    }.items()
}
# In 2016 these kernels were filed under xgemv.
FAMILY_OF_KERNEL = {"XgemvFast": "xgemv_fast", "XgemvFastRot": "xgemv_fast_rot"}

# Parameters added after 2016, at the values that give the earlier kernel.
_LATER_PARAMETERS = {"xgemm": {"GEMMK": 0, "KREG": 1}}


def parts_of(family: str) -> list[tuple[str, ...]]:
    """The parameters that are tuned together. Xdot's are those of two kernels."""
    names = PARAMETERS[family]
    return [(name,) for name in names] if family == "xdot" else [names]


def brought_up_to_date(family: str, parameters: Mapping[str, int]) -> dict[str, int]:
    return {**_LATER_PARAMETERS.get(family, {}), **parameters}
