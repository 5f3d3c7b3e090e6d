"""Azimuthal integration of detector frames with pyFAI, which uses PyOpenCL."""

import hashlib

import numpy as np
import pyFAI  # type: ignore[import-not-found]

FRAMES = 20

if __name__ == "__main__":
    geometry = {"detector": "Pilatus1M", "dist": 0.1, "poni1": 0.08, "poni2": 0.07}
    integrator = pyFAI.load(geometry | {"wavelength": 1e-10})
    frames = np.random.default_rng(0).poisson(100, (2, *integrator.detector.shape))
    method = ("bbox", "csr", "opencl", (0, 0))
    digest = hashlib.sha256()
    for index in range(FRAMES):
        frame = frames[index % 2].astype(np.int32)
        curve = integrator.integrate1d(frame, 1000, method=method, error_model="poisson")
        digest.update(curve.intensity.tobytes() + curve.sigma.tobytes())
    print("output", digest.hexdigest())
