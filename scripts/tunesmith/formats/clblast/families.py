"""CLBlast's kernel families and precisions, and the parameters that its library asks each for."""

from collections.abc import Sequence

PRECISIONS = {
    "16": "Half",
    "32": "Single",
    "64": "Double",
    "3232": "ComplexSingle",
    "6464": "ComplexDouble",
}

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
# Parameters added after 2016, at the values that give the earlier kernel.
LATER_PARAMETERS = {"xgemm": {"GEMMK": 0, "KREG": 1}}

# How the names begin of the kernels that the library builds with each family's row.
_KERNELS = {
    "copy": "CopyMatrixFast",
    "invert": "InvertDiagonalBlock TripleMatMul",
    "pad": "CopyPadMatrix CopyMatrix",
    "padtranspose": "TransposePadMatrix TransposeMatrix",
    "transpose": "TransposeMatrixFast",
    "trsv_routine": "trsv_forward trsv_backward",
    "xaxpy": "Xaxpy Xcopy Xhad Xscal Xswap",
    "xconvgemm": "Xconvgemm",
    "xdot": "Xdot Xamax Xasum Xnrm2",
    "xgemm": "Xgemm",
    "xgemm_direct": "XgemmDirect",
    "xgemv": "Xgemv",
    "xgemv_fast": "XgemvFast",
    "xgemv_fast_rot": "XgemvFastRot",
    "xger": "Xger Xher",
}


def family_of_kernel(name: str) -> str | None:
    starts = ((start, family) for family, each in _KERNELS.items() for start in each.split())
    fitting = [(len(start), family) for start, family in starts if name.startswith(start)]
    return max(fitting)[1] if fitting else None


def parts_of(family: str, names: Sequence[str]) -> list[tuple[str, ...]]:
    """The parameters that are tuned together. Xdot's are those of two kernels."""
    return [(name,) for name in names] if family == "xdot" else [tuple(names)]
