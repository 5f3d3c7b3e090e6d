// sum[0] = the sum of n floats, in two launches: `reduction` leaves one partial sum for each
// work-group, and a single work-group of `reduction_finish` adds those up.

#define JOIN_NOW(left, right) left##right
#define JOIN(left, right) JOIN_NOW(left, right)

#if VECTOR == 1
typedef float vector;
#else
typedef JOIN(float, VECTOR) vector;
#endif

typedef union { vector all; float lane[VECTOR]; } lanes;

// Sixteen work-items gather a column each: two barriers, where a tree would need up to nine.
static inline void store_total(float mine, local float* sums, global float* total) {
    const int id = get_local_id(0);
    sums[id] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 16) {
        for (int i = 16; i < GROUP; i += 16) mine += sums[id + i];
        sums[id] = mine;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0) {
        for (int i = 1; i < 16; i++) mine += sums[i];
        *total = mine;
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(vector)))
void reduction(int n, global const float* restrict x, global float* restrict partials) {
    local float sums[GROUP];

    const uint id = get_global_id(0), work_items = get_global_size(0);
    const uint vectors = n / VECTOR;
#if ADJACENT
    const uint run = (vectors + work_items - 1) / work_items;
    const uint first = id * run, end = min(first + run, vectors), stride = 1;
#else
    const uint first = id, end = vectors, stride = work_items;
#endif

    global const vector* from = (global const vector*)x;
    vector running[UNROLL] = {0.0f};
    uint at = first;
#pragma unroll 1
    for (; at + (UNROLL - 1) * stride < end; at += UNROLL * stride) {
#pragma unroll
        for (int i = 0; i < UNROLL; i++) running[i] += from[at + i * stride];
    }
    lanes total = {0.0f};
#pragma unroll
    for (int i = 0; i < UNROLL; i++)
        total.all += at + i * stride < end ? running[i] + from[at + i * stride] : running[i];

    float mine = id < n % VECTOR ? x[vectors * VECTOR + id] : 0.0f;
#pragma unroll
    for (int i = 0; i < VECTOR; i++) mine += total.lane[i];
    store_total(mine, sums, partials + get_group_id(0));
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void reduction_finish(int count, global const float* restrict partials,
                      global float* restrict sum) {
    local float sums[GROUP];

    float mine = 0.0f;
#pragma unroll 8
    for (int i = get_local_id(0); i < count; i += GROUP) mine += partials[i];
    store_total(mine, sums, sum);
}
