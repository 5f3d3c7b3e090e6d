// y += alpha * x, for n floats. Each work-item updates ITEMS vectors.

#define JOIN_NOW(left, right) left##right
#define JOIN(left, right) JOIN_NOW(left, right)

#if VECTOR == 1
typedef float vector;
#else
typedef JOIN(float, VECTOR) vector;
#endif

#define BLOCK (GROUP * ITEMS * VECTOR)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(vector)))
void axpy(int n, float alpha, global const float* restrict x, global float* restrict y) {
    const int id = get_local_id(0);
    const int start = get_group_id(0) * BLOCK;
    global const vector* from = (global const vector*)(x + start);
    global vector* to = (global vector*)(y + start);

    if (n - start < BLOCK) {
        const int vectors = (n - start) / VECTOR, rest = start + vectors * VECTOR;
#pragma unroll 1
        for (int i = id; i < vectors; i += GROUP) to[i] += alpha * from[i];
        if (id < n - rest) y[rest + id] += alpha * x[rest + id];
        return;
    }

    // All the loads come before the first store, so that they are in flight together.
    const int first = ADJACENT ? id * ITEMS : id, stride = ADJACENT ? 1 : GROUP;
    from += first;
    to += first;
    vector results[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) results[i] = to[i * stride] + alpha * from[i * stride];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) to[i * stride] = results[i];
}
