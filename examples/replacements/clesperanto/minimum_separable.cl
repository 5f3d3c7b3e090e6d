#include "along_an_axis.h"

__kernel void minimum_separable(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, const int dim, const int N,
                                const float s, const int o) {
  if (N == 15) KEEP_EXTREME(min, 7) else KEEP_EXTREME(min, 3)
}
