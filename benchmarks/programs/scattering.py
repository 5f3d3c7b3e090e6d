"""Evaluate a 2-D small-angle scattering pattern with sasmodels, as the steps of a fit do."""

import numpy as np
from sasmodels.core import load_model
from sasmodels.direct_model import call_kernel
from sasmodels.kernelcl import environment
from stopwatch import SMALL, timed_work

if __name__ == "__main__":
    axis = np.linspace(-0.3, 0.3, 16 if SMALL else 512)
    detector = [each.ravel() for each in np.meshgrid(axis, axis)]
    environment()  # without a device it fails here, and does not fall back to C
    with timed_work() as results:
        kernel = load_model("cylinder", dtype="single", platform="ocl").make_kernel(detector)
        spread = {"radius_pd": 0.1, "radius_pd_n": 10, "theta_pd": 10, "theta_pd_n": 10}
        for radius in np.linspace(20, 40, 2 if SMALL else 200):
            results[:] = [call_kernel(kernel, {"radius": radius, "length": 400, **spread})]
