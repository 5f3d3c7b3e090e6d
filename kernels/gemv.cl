// y = a * x, for a row-major matrix a of m rows and n columns.
//
// LANES work-items share ROWS rows, so that each vector of x that they load serves all of these.

#define JOIN_NOW(left, right) left##right
#define JOIN(left, right) JOIN_NOW(left, right)

#if VECTOR == 1
typedef float vector;
#define LOAD(index, from) (from)[index]
#else
typedef JOIN(float, VECTOR) vector;
#define LOAD(index, from) JOIN(vload, VECTOR)(index, from)
#endif

typedef union { vector all; float lane[VECTOR]; } lanes;

#define GROUP_ROWS (GROUP / LANES * ROWS)

// Inlined with `aligned` known, which leaves no test in the loop.
static inline void accumulate(vector running[ROWS], global const float* rows[ROWS],
                              global const vector* x, int first, int end, bool aligned) {
    int at = first;
#pragma unroll 1
    for (; at + (UNROLL - 1) * LANES < end; at += UNROLL * LANES) {
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            const int i = at + u * LANES;
#pragma unroll
            for (int r = 0; r < ROWS; r++) {
                const vector a = aligned ? ((global const vector*)rows[r])[i] : LOAD(i, rows[r]);
                running[r] += a * x[i];
            }
        }
    }
#pragma unroll 1
    for (; at < end; at += LANES) {
#pragma unroll
        for (int r = 0; r < ROWS; r++) running[r] += LOAD(at, rows[r]) * x[at];
    }
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(vector)))
void gemv(int m, int n, global const float* restrict a, global const float* restrict x,
          global float* restrict y) {
    // One more than a row needs, against bank conflicts.
    local float sums[GROUP_ROWS][LANES + 1];

    const uint id = get_local_id(0);
    const int lane = id % LANES, first_row = id / LANES * ROWS;
    const int top = get_group_id(0) * GROUP_ROWS;
    const int vectors = n / VECTOR;

    // Rows past m repeat the last one, since their sums are never stored.
    global const float* rows[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) rows[r] = a + (size_t)min(top + first_row + r, m - 1) * n;

    vector running[ROWS] = {0.0f};
    if (n % VECTOR == 0)
        accumulate(running, rows, (global const vector*)x, lane, vectors, true);
    else
        accumulate(running, rows, (global const vector*)x, lane, vectors, false);

#pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const lanes total = {running[r]};
        float mine = 0.0f;
#pragma unroll
        for (int i = 0; i < VECTOR; i++) mine += total.lane[i];
#pragma unroll 1
        for (int i = vectors * VECTOR + lane; i < n; i += LANES) mine += rows[r][i] * x[i];
        sums[first_row + r][lane] = mine;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int row = id; row < min(GROUP_ROWS, m - top); row += GROUP) {
        float total = 0.0f;
        for (int i = 0; i < LANES; i++) total += sums[row][i];
        y[top + row] = total;
    }
}
