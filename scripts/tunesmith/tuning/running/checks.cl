// Each kernel sets *found if a value is not as wanted. The host then decides, and says which one.
#ifdef IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef IS_HALF
#define LOAD(values, i) vload_half(i, values)
#else
#define LOAD(values, i) values[i]
#endif

kernel void find_different(global int* found, ulong count, global const uint* got,
                           global const uint* want) {
    const size_t i = get_global_id(0);
    if (i < count && got[i] != want[i]) *found = 1;
}

kernel void find_outside(global int* found, ulong count, global const T* got, global const T* want,
                         global const T* allowance, ulong block) {
    const size_t i = get_global_id(0);
    if (i >= count) return;
    const bool within = LOAD(got, i) == LOAD(want, i) ||
                        fabs(LOAD(got, i) - LOAD(want, i)) <= LOAD(allowance, i / block);
    if (!within && !(isnan(LOAD(got, i)) && isnan(LOAD(want, i)))) *found = 1;
}
