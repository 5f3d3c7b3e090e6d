"""An image pipeline on OpenCV's UMat, which runs OpenCL kernels where there is a device."""

import hashlib

import cv2
import numpy as np

FRAMES = 10

if __name__ == "__main__":
    print("device name is", cv2.ocl.Device.getDefault().name())
    colour = cv2.UMat(np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8))
    turn = cv2.getRotationMatrix2D((960, 540), 10, 1)
    weights = np.arange(49, dtype=np.float32).reshape(7, 7) / 1176
    for _ in range(FRAMES):
        grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
        smooth = cv2.GaussianBlur(grey, (7, 7), 1.5)
        slopes = [cv2.Sobel(smooth, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))]
        results = [
            cv2.magnitude(*slopes),
            cv2.medianBlur(grey, 5),
            cv2.bilateralFilter(grey, 7, 40, 3),
            cv2.filter2D(grey, cv2.CV_32F, weights),
            cv2.dilate(grey, np.ones((5, 5), np.uint8)),
            cv2.resize(colour, (1280, 720)),
            cv2.warpAffine(grey, turn, (1920, 1080)),
            cv2.threshold(cv2.absdiff(grey, smooth), 20, 255, cv2.THRESH_BINARY)[1],
            cv2.pyrDown(grey),
            cv2.equalizeHist(smooth),
        ]
        cv2.ocl.finish()
    print("output", hashlib.sha256(b"".join(each.get().tobytes() for each in results)).hexdigest())
