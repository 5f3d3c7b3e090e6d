"""Names as real drivers report them: vendor, architecture and name, then what they are filed as."""

REAL_NAMES = [
    (
        ("AMD", "", "Radeon RX 570 Series (POLARIS10, DRM 3.33.0, 5.3.6, LLVM 9.0.0)"),
        ("AMD", "polaris10", "Radeon RX 570 Series"),
    ),
    (
        ("AMD", "", "AMD Radeon RX 5500 XT (navi14, LLVM 13.0.1, DRM 3.41, 5.13.0-28-generic)"),
        ("AMD", "navi14", "AMD Radeon RX 5500 XT"),
    ),
    (
        (
            "AMD",
            "",
            "AMD Radeon Graphics (radeonsi, raphael_mendocino, LLVM 19.1.1, DRM 3.59, 6.11.3)",
        ),
        ("AMD", "raphael_mendocino", "AMD Radeon Graphics"),
    ),
    (  # as CLBlast cuts it
        ("AMD", "", "AMD Radeon RX 590 GME (radeonsi, polaris10, ACO, D"),
        ("AMD", "polaris10", "AMD Radeon RX 590 GME"),
    ),
    (("AMD", "", "AMD TONGA (DRM 3.26.0, 4.18.0, LLVM 6.0.1)"), ("AMD", "", "AMD TONGA")),
    (
        ("Advanced Micro Devices, Inc.", "gfx906:sramecc+:xnack-", "AMD Radeon VII"),
        ("AMD", "gfx906", "AMD Radeon VII"),
    ),
    (("AMD", "gfx90c:xnack-", "gfx90c:xnack-"), ("AMD", "gfx90c", "gfx90c")),
    (("", "", "gfx1030"), ("AMD", "gfx1030", "gfx1030")),  # as Kernel Tuner records it
    (("Arm", "", "Mali-G710 MC10 r0p0"), ("ARM", "", "Mali-G710 MC10 r0p0")),
    (("Intel Inc.", "", "Intel(R) Iris(TM) Plus"), ("Intel", "", "Intel(R) Iris(TM) Plus")),
    (("NVIDIA", "SM7.5", "GeForce (Max-Q)"), ("NVIDIA", "SM7.5", "GeForce (Max-Q)")),
]
