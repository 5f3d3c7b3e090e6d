kernel void scale(int n, global const float* x, global float* y) {
  int first = get_global_id(0) * ITEMS;
  for (int i = first; i < first + ITEMS; i++)
    if (TAIL ? i < n : first + ITEMS <= n) y[i] = 3 * x[i];
}
