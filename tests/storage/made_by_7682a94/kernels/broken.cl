kernel void broken(int n, global float* y) { y[get_global_id(0) + 4] = 1; }
