"""Filter 4K frames with OpenCV's transparent OpenCL interface."""

import sys

import cv2
import numpy as np
from stopwatch import SMALL, timed_work

if __name__ == "__main__":
    if not (cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL()):
        sys.exit("OpenCV has no OpenCL device")
    shape = (120, 160, 3) if SMALL else (2160, 3840, 3)
    noise = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    frame = cv2.GaussianBlur(noise, (0, 0), 3)
    del noise
    turn = cv2.getRotationMatrix2D((100, 100), 5, 1.0)
    cv2.UMat(frame[:8, :8].copy()).get()
    with timed_work() as results:
        for _ in range(2 if SMALL else 60):
            image = cv2.warpAffine(cv2.UMat(frame), turn, frame.shape[1::-1])
            grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
            smooth = cv2.bilateralFilter(grey, 9, 30, 5)
            results[:] = (
                cv2.GaussianBlur(image, (9, 9), 0).get(),
                cv2.morphologyEx(
                    cv2.medianBlur(smooth, 5), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)
                ).get(),
            )
