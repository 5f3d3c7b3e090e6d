// The weights are constants, where the original fills three arrays in private memory.
__kernel void sobel(IMAGE_src_TYPE src, IMAGE_dst_TYPE dst) {
  const int width = GET_IMAGE_WIDTH(src), height = GET_IMAGE_HEIGHT(src);
  const int3 at = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
  const int3 last = (int3)(width, height, GET_IMAGE_DEPTH(src)) - 1;
  float along_x = 0, along_y = 0, along_z = 0;
#pragma unroll
  for (int n = 0; n < 27; n++) {
    const int3 step = (int3)(n / 9, n / 3 % 3, n % 3) - 1;
    const int3 from = clamp(at + step, (int3)0, last);
    const float value = src[(from.z * height + from.y) * width + from.x];
    const float3 smooth = convert_float3(2 - step * step), slope = convert_float3(-step);
    along_x = fma(slope.x * smooth.y * smooth.z, value, along_x);
    along_y = fma(smooth.x * slope.y * smooth.z, value, along_y);
    along_z = fma(smooth.x * smooth.y * slope.z, value, along_z);
  }
  dst[(at.z * height + at.y) * width + at.x] =
      sqrt(along_x * along_x + along_y * along_y + along_z * along_z);
}
