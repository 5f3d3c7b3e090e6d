// c = a * b for row-major matrices: a is m x k, b is k x n and c is m x n.
//
// A work-group computes one tile of c, walking along k through tiles of a and b in local memory.
// Each work-item keeps ITEM_M x ITEM_N sums in registers. gemm.tune.yaml explains the parameters.

#define THREADS (GROUP_M * GROUP_N)
#define TILE_M (GROUP_M * ITEM_M)
#define TILE_N (GROUP_N * ITEM_N)
#define A_PITCH (TILE_M + PAD)

// The vectors in a tile, and each work-item's share of them.
#define A_VECTORS (TILE_M * TILE_K / 4)
#define B_VECTORS (TILE_K * TILE_N / VECTOR_N)
#define A_SHARE ((A_VECTORS + THREADS - 1) / THREADS)
#define B_SHARE ((B_VECTORS + THREADS - 1) / THREADS)

#define JOIN_NOW(left, right) left##right
#define JOIN(left, right) JOIN_NOW(left, right)

#if VECTOR_M == 1
typedef float column_vector;
#else
typedef JOIN(float, VECTOR_M) column_vector;
#endif

#if VECTOR_N == 1
typedef float row_vector;
#else
typedef JOIN(float, VECTOR_N) row_vector;
#endif

typedef union { column_vector all; float lane[VECTOR_M]; } column_lanes;
typedef union { row_vector all; float lane[VECTOR_N]; } row_lanes;
typedef union { float4 all; float lane[4]; } depth_lanes;

// What a work-item multiplies at one step along k.
typedef struct {
    column_lanes a[ITEM_M / VECTOR_M];
    row_vector b[ITEM_N / VECTOR_N];
} operands;

// A work-item's share of both tiles, on its way from global to local memory.
typedef struct {
    depth_lanes a[A_SHARE];
    row_lanes b[B_SHARE];
} share;

// Rows past m and columns past n repeat the last one, since their sums are never stored.
// Only the steps past k must be zero.
static inline void fetch(share* next, int m, int n, int k, global const float* a,
                         global const float* b, int top, int left, int depth, int id) {
    const bool whole = depth + TILE_K <= k && k % 4 == 0 && n % VECTOR_N == 0;
    if (whole) {
#pragma unroll
        for (int i = 0; i < A_SHARE; i++) {
            const uint at = (uint)(id + i * THREADS) % A_VECTORS;
            const int row = min(top + (int)(at / (TILE_K / 4)), m - 1);
            next->a[i].all = *(global const float4*)(a + (size_t)row * k + at % (TILE_K / 4) * 4 + depth);
        }
#pragma unroll
        for (int i = 0; i < B_SHARE; i++) {
            const uint at = (uint)(id + i * THREADS) % B_VECTORS;
            const int column = min(left + (int)(at % (TILE_N / VECTOR_N) * VECTOR_N), n - VECTOR_N);
            next->b[i].all = *(global const row_vector*)(b + (size_t)(at / (TILE_N / VECTOR_N)) * n + column + (size_t)depth * n);
        }
    } else {
#pragma unroll
        for (int i = 0; i < A_SHARE; i++) {
            const uint at = (uint)(id + i * THREADS) % A_VECTORS;
            const int row = min(top + (int)(at / (TILE_K / 4)), m - 1);
            const int step = depth + at % (TILE_K / 4) * 4;
#pragma unroll
            for (int j = 0; j < 4; j++)
                next->a[i].lane[j] = step + j < k ? a[(size_t)row * k + step + j] : 0.0f;
        }
#pragma unroll
        for (int i = 0; i < B_SHARE; i++) {
            const uint at = (uint)(id + i * THREADS) % B_VECTORS;
            const int column = left + at % (TILE_N / VECTOR_N) * VECTOR_N;
            const int step = depth + at / (TILE_N / VECTOR_N);
#pragma unroll
            for (int j = 0; j < VECTOR_N; j++)
                next->b[i].lane[j] = step < k && column + j < n ? b[(size_t)step * n + column + j] : 0.0f;
        }
    }
}

// The tile of a is transposed, so that a step along k reads adjacent values from both tiles.
static inline void stage(const share* next, local float* a_tile, local row_vector* b_tile, int id) {
#pragma unroll
    for (int i = 0; i < A_SHARE; i++) {
        const uint at = id + i * THREADS;
        if (A_VECTORS < THREADS && at >= A_VECTORS) break;
#pragma unroll
        for (int j = 0; j < 4; j++)
            a_tile[(at % (TILE_K / 4) * 4 + j) * A_PITCH + at / (TILE_K / 4)] = next->a[i].lane[j];
    }
#pragma unroll
    for (int i = 0; i < B_SHARE; i++) {
        const uint at = id + i * THREADS;
        if (B_VECTORS < THREADS && at >= B_VECTORS) break;
        b_tile[at] = next->b[i].all;
    }
}

static inline void accumulate(row_vector sums[ITEM_M][ITEM_N / VECTOR_N], const operands* with) {
#pragma unroll
    for (int i = 0; i < ITEM_M; i++)
#pragma unroll
        for (int j = 0; j < ITEM_N / VECTOR_N; j++)
            sums[i][j] += with->a[i / VECTOR_M].lane[i % VECTOR_M] * with->b[j];
}

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1), vec_type_hint(row_vector)))
void gemm(int m, int n, int k, global const float* restrict a, global const float* restrict b,
          global float* restrict c) {
    local column_vector a_tiles[BUFFERS][TILE_K * A_PITCH / VECTOR_M];
    local row_vector b_tiles[BUFFERS][B_VECTORS];

    // Neighbouring work-items form strips LANES_N wide, so that a warp reads few distinct values.
    const uint id = get_local_id(0);
    const uint x = id % LANES_N + id / (LANES_N * GROUP_M) * LANES_N;
    const uint y = id / LANES_N % GROUP_M;
    const int left = get_group_id(0) * TILE_N;
    const int top = get_group_id(1) * TILE_M;

    row_vector sums[ITEM_M][ITEM_N / VECTOR_N] = {{0.0f}};
    operands held = {{{0.0f}}};
    share next;
    if (PREFETCH) fetch(&next, m, n, k, a, b, top, left, 0, id);

    int buffer = 0;
    for (int depth = 0; depth < k; depth += TILE_K) {
        if (!PREFETCH) fetch(&next, m, n, k, a, b, top, left, depth, id);
        if (BUFFERS == 1) barrier(CLK_LOCAL_MEM_FENCE);
        stage(&next, (local float*)a_tiles[buffer], b_tiles[buffer], id);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (PREFETCH) fetch(&next, m, n, k, a, b, top, left, depth + TILE_K, id);

#pragma unroll 1
        for (int first = 0; first < TILE_K; first += UNROLL) {
#pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                const int step = first + u;
                operands read;
#pragma unroll
                for (int i = 0; i < ITEM_M / VECTOR_M; i++)
                    read.a[i].all = a_tiles[buffer][step * (A_PITCH / VECTOR_M) + i * GROUP_M + y];
#pragma unroll
                for (int j = 0; j < ITEM_N / VECTOR_N; j++)
                    read.b[j] = b_tiles[buffer][step * (TILE_N / VECTOR_N) + j * GROUP_N + x];
                accumulate(sums, READ_AHEAD ? &held : &read);
                held = read;
            }
        }
        buffer = BUFFERS - 1 - buffer;
    }
    if (READ_AHEAD) accumulate(sums, &held);

#pragma unroll
    for (int i = 0; i < ITEM_M; i++) {
        const int row = top + (i / VECTOR_M * GROUP_M + y) * VECTOR_M + i % VECTOR_M;
#pragma unroll
        for (int j = 0; j < ITEM_N / VECTOR_N; j++) {
            const int column = left + (j * GROUP_N + x) * VECTOR_N;
            if (row >= m || column >= n) continue;
            global float* target = c + (size_t)row * n + column;
            if (n % VECTOR_N == 0) {
                *(global row_vector*)target = sums[i][j];
            } else {
                const row_lanes sum = {sums[i][j]};
#pragma unroll
                for (int lane = 0; lane < VECTOR_N; lane++)
                    if (column + lane < n) target[lane] = sum.lane[lane];
            }
        }
    }
}
