#include "along_an_axis.h"

__kernel void maximum_separable(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, const int dim, const int N,
                                const float s, const int o) {
  if (N == 15) KEEP_EXTREME(max, 7) else KEEP_EXTREME(max, 3)
}
