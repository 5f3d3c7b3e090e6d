// Filters an image of h rows of w floats with 7 x 7 weights, taking all outside it for zero:
// dst[y][x] = the sum of weights[i][j] * src[y + i - 3][x + j - 3].
//
// A work-group copies its tile and a border to local memory. Each work-item then computes ROWS
// vectors, one above the other, so that each value it reads serves several of them.

#define RADIUS 3
#define SIDE (2 * RADIUS + 1)
#define TILE_W (GROUP_X * VECTOR)
#define TILE_H (GROUP_Y * ROWS)

// The border is a whole number of vectors wide, which keeps the copy aligned.
#define MARGIN ((RADIUS + VECTOR - 1) / VECTOR)
#define PITCH (GROUP_X + 2 * MARGIN)
#define VECTORS (PITCH * (TILE_H + 2 * RADIUS))
#define THREADS (GROUP_X * GROUP_Y)
#define SHARE ((VECTORS + THREADS - 1) / THREADS)

#define JOIN_NOW(left, right) left##right
#define JOIN(left, right) JOIN_NOW(left, right)

#if VECTOR == 1
typedef float vector;
#define LOAD(from) (*(from))
#else
typedef JOIN(float, VECTOR) vector;
#define LOAD(from) JOIN(vload, VECTOR)(0, from)
#endif

typedef union { vector all; float lane[VECTOR]; } lanes;

kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1), vec_type_hint(vector)))
void convolution(int w, int h, global const float* restrict src, constant float* weights,
                 global float* restrict dst) {
    local vector tile[VECTORS];

    const int item_x = get_local_id(0), item_y = get_local_id(1);
    const int left = get_group_id(0) * TILE_W, top = get_group_id(1) * TILE_H;
    const uint id = item_y * GROUP_X + item_x;

    // A position left of the image or above it wraps around to one far past its end.
    if (w % VECTOR == 0) {
        // All the loads come before the first store, so that they are in flight together.
        vector share[SHARE];
#pragma unroll
        for (int i = 0; i < SHARE; i++) {
            const uint at = id + i * THREADS;
            const uint x = left + (at % PITCH - MARGIN) * VECTOR, y = top + at / PITCH - RADIUS;
            const bool inside = at < VECTORS && x < (uint)w && y < (uint)h;
            share[i] = inside ? *(global const vector*)(src + (size_t)y * (uint)w + x) : 0.0f;
        }
#pragma unroll
        for (int i = 0; i < SHARE; i++)
            if (id + i * THREADS < VECTORS) tile[id + i * THREADS] = share[i];
    } else {
#pragma unroll 2
        for (uint at = id; at < VECTORS; at += THREADS) {
            const uint x = left + (at % PITCH - MARGIN) * VECTOR, y = top + at / PITCH - RADIUS;
            const int inside = x < (uint)w && y < (uint)h ? w - x : 0;
            lanes value;
#pragma unroll
            for (int j = 0; j < VECTOR; j++)
                value.lane[j] = j < inside ? src[(size_t)y * (uint)w + x + j] : 0.0f;
            tile[at] = value.all;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const int x = left + item_x * VECTOR;
    if (x >= w || top + item_y * ROWS >= h) return;

    vector sums[ROWS] = {0.0f};
    local const float* corner =
        (local const float*)(tile + item_y * ROWS * PITCH + MARGIN + item_x);
#pragma unroll
    for (int y = 0; y < ROWS + SIDE - 1; y++) {
#pragma unroll
        for (int j = 0; j < SIDE; j++) {
            const vector value = LOAD(corner + y * PITCH * VECTOR + j - RADIUS);
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                if (y >= row && y - row < SIDE) sums[row] += weights[(y - row) * SIDE + j] * value;
        }
    }

#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const int y = top + item_y * ROWS + row;
        if (y >= h) continue;
        global float* target = dst + (size_t)y * w + x;
        if (w % VECTOR == 0) {
            *(global vector*)target = sums[row];
        } else {
            const lanes sum = {sums[row]};
#pragma unroll
            for (int j = 0; j < VECTOR; j++)
                if (x + j < w) target[j] = sum.lane[j];
        }
    }
}
