// Sets *found if a value lies outside its bounds. The host then says which one.
#ifdef IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef IS_HALF
#define LOAD(values) vload_half(i, values)
#else
#define LOAD(values) values[i]
#endif

kernel void find_outside(global const T* got, global const T* low, global const T* high,
                         ulong count, global int* found) {
    const size_t i = get_global_id(0);
    if (i >= count) return;
    const bool within = LOAD(got) >= LOAD(low) && LOAD(got) <= LOAD(high);
    const bool both_nan = LOAD(got) != LOAD(got) && LOAD(low) != LOAD(low);
    if (!within && !both_nan) *found = 1;
}
