"""CLBlast's two GEMM kernels lay out A and C differently, so neither can check the other."""

import numpy as np


def reference(agm, bgm, cgm, m, n, k, GEMMK):
    is_complex = agm.size == 2 * m * k
    real = np.promote_types(agm.dtype, np.float32)
    numbers = np.promote_types(real, np.complex64) if is_complex else real
    a, b, c = (buffer.astype(real).view(numbers) for buffer in (agm, bgm, cgm))
    product = a.reshape(m, k) @ b.reshape(k, n) if GEMMK else b.reshape(k, n).T @ a.reshape(k, m)
    return (2 + 2j if is_complex else 2) * (product.ravel() + c)
