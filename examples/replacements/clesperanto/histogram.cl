// A work-group counts each row, in local memory, where the original has one work-item.
__kernel void histogram(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst, const float minimum,
                        const float maximum, const int step_size_x, const int step_size_y,
                        const int step_size_z) {
  __local uint counts[NUMBER_OF_HISTOGRAM_BINS];
  const int item = get_local_id(0), row = get_group_id(0), bins = GET_IMAGE_WIDTH(dst);
  const int width = GET_IMAGE_WIDTH(src), height = GET_IMAGE_HEIGHT(src);
  for (int bin = item; bin < bins; bin += GROUP) counts[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int at = item; at < width * GET_IMAGE_DEPTH(src); at += GROUP) {
    const float above = src[(at / width * height + row) * width + at % width] - minimum;
    atomic_inc(counts + convert_uint_sat(above * (float)(bins - 1) / (maximum - minimum) + 0.5));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int bin = item; bin < bins; bin += GROUP) dst[row * bins + bin] = counts[bin];
}
