// c = a * b for row-major matrices: a is m x k, b is k x n and c is m x n.
//
// A work-group computes one tile of c, walking along k through tiles of a and b in local memory.
// Each work-item keeps ITEM_M x ITEM_N sums in registers. gemm.tune.yaml explains the parameters.
//
// Several slices of a work-group may share the steps along k, and add up their sums at the end. That
// keeps tiles small, and a small output then still divides evenly among the compute units.

#define SLICE (GROUP_M * GROUP_N)
#define THREADS (SLICE * SLICES)
#define STEPS (TILE_K / SLICES)
#define TILE_M (GROUP_M * ITEM_M)
#define TILE_N (GROUP_N * ITEM_N)

// Where a line of a's tile starts. Work-items store four lines each, and the gap after every four
// puts a warp's stores into different banks.
#define A_GAP (PAD * (TILE_K < 32 ? 128 / TILE_K : 4))
#define A_LINE(step) ((step) * TILE_M + (step) / 4 * A_GAP)

// The adjacent rows, and the adjacent columns, that a work-item reads at once.
#if ITEM_M < 4
#define VECTOR_M ITEM_M
#else
#define VECTOR_M 4
#endif
#if ITEM_N < VECTOR
#define VECTOR_N ITEM_N
#else
#define VECTOR_N VECTOR
#endif
#define ACROSS (ITEM_N / VECTOR_N)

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
    row_vector b[ACROSS];
} operands;

// A work-item's share of both tiles, on its way from global to local memory.
typedef struct {
    depth_lanes a[A_SHARE];
    row_lanes b[B_SHARE];
} share;

// Both tiles are cut into vectors, which are dealt out to the work-items in turn. These give the
// line of a work-item's i-th vector and its place there, in a form that folds to id + a constant.
#define LINE(id, i, vectors, per_line) ((id) % (vectors) / (per_line) + (i) * THREADS / (per_line))
#define PLACE(id, i, per_line) ((id) % (per_line) + (i) * THREADS % (per_line))

// Loads the tile of a that starts at column `depth`. Rows past m repeat the last one, since their
// sums are never stored. Only the `last` tile can reach past k, where it must hold zeros.
static inline void fetch_a(depth_lanes next[A_SHARE], int m, int k, global const float* a,
                           int depth, bool last, bool aligned) {
    const uint id = get_local_id(0), top = get_group_id(1) * TILE_M;
#pragma unroll
    for (int i = 0; i < A_SHARE; i++) {
        const uint row = min(top + LINE(id, i, A_VECTORS, TILE_K / 4), (uint)m - 1);
        const int step = PLACE(id, i, TILE_K / 4) * 4;
        global const float* from = a + ((size_t)row * (uint)k + step) + depth;
        if (aligned) {
            next[i].all = !last || step < k - depth ? *(global const float4*)from : 0.0f;
        } else {
#pragma unroll
            for (int j = 0; j < 4; j++)
                next[i].lane[j] = !last || step + j < k - depth ? from[j] : 0.0f;
        }
    }
}

// Likewise for the tile of b that starts at row `depth`.
static inline void fetch_b(row_lanes next[B_SHARE], int n, int k, global const float* b,
                           int depth, bool last, bool aligned) {
    const uint id = get_local_id(0), left = get_group_id(0) * TILE_N;
#pragma unroll
    for (int i = 0; i < B_SHARE; i++) {
        const int step = LINE(id, i, B_VECTORS, TILE_N / VECTOR_N);
        const uint wanted = left + PLACE(id, i, TILE_N / VECTOR_N) * VECTOR_N;
        const uint column = min(wanted, (uint)(n - 1) / VECTOR_N * VECTOR_N);
        global const float* from = b + ((size_t)step * (uint)n + column) + (size_t)depth * (uint)n;
        const bool inside = !last || step < k - depth;
        if (aligned) {
            next[i].all = inside ? *(global const row_vector*)from : 0.0f;
        } else {
#pragma unroll
            for (int j = 0; j < VECTOR_N; j++)
                next[i].lane[j] = inside && j < (int)(n - column) ? from[j] : 0.0f;
        }
    }
}

static inline void fetch(private share* next, int m, int n, int k, global const float* a,
                         global const float* b, int depth, bool last) {
    if (k % 4 == 0 && n % VECTOR_N == 0) {
        fetch_a(next->a, m, k, a, depth, last, true);
        fetch_b(next->b, n, k, b, depth, last, true);
    } else {
        fetch_a(next->a, m, k, a, depth, last, false);
        fetch_b(next->b, n, k, b, depth, last, false);
    }
}

// The tile of a is transposed, so that a step along k reads adjacent values from both tiles.
static inline void stage(private const share* next, local float* a_tile,
                         local row_vector* b_tile) {
    const uint id = get_local_id(0);
    if (A_VECTORS >= THREADS || id < A_VECTORS) {
        local float* to = a_tile + id % (TILE_K / 4) * A_LINE(4) + id / (TILE_K / 4);
#pragma unroll
        for (int i = 0; i < A_SHARE; i++)
#pragma unroll
            for (int j = 0; j < 4; j++)
                to[A_LINE(j) + i * THREADS / (TILE_K / 4)] = next->a[i].lane[j];
    }
    if (B_VECTORS >= THREADS || id < B_VECTORS) {
#pragma unroll
        for (int i = 0; i < B_SHARE; i++) (b_tile + id)[i * THREADS] = next->b[i].all;
    }
}

// The sums are visited in a zigzag, so that each product shares a factor with the one before,
// which a GPU then need not read from its registers again.
static inline void accumulate(row_vector sums[ITEM_M][ACROSS], private const operands* with) {
#if BY_COLUMN
#pragma unroll
    for (int j = 0; j < ITEM_N; j++) {
        const row_lanes b = {with->b[j / VECTOR_N]};
#pragma unroll
        for (int turn = 0; turn < ITEM_M; turn++) {
            const int i = j % 2 ? ITEM_M - 1 - turn : turn;
            const float a = with->a[i / VECTOR_M].lane[i % VECTOR_M];
            row_lanes sum = {sums[i][j / VECTOR_N]};
            sum.lane[j % VECTOR_N] += a * b.lane[j % VECTOR_N];
            sums[i][j / VECTOR_N] = sum.all;
        }
    }
#else
#pragma unroll
    for (int i = 0; i < ITEM_M; i++) {
#pragma unroll
        for (int turn = 0; turn < ACROSS; turn++) {
            const int j = i % 2 ? ACROSS - 1 - turn : turn;
            sums[i][j] += with->a[i / VECTOR_M].lane[i % VECTOR_M] * with->b[j];
        }
    }
#endif
}

// The upper half of the slices hands its sums to the lower half, until the first has them all.
static inline void add_slices(row_vector sums[ITEM_M][ACROSS],
                              local row_vector passed[ITEM_M][ACROSS][THREADS / 2]) {
    const uint id = get_local_id(0);
#pragma unroll
    for (uint lower = THREADS / 2; lower >= SLICE; lower /= 2) {
        // No place is written again but by the work-item that read it, so one barrier will do.
        const uint place = id % (THREADS / 2);
        if (id >= lower && id < 2 * lower) {
#pragma unroll
            for (int i = 0; i < ITEM_M * ACROSS; i++)
                passed[i / ACROSS][i % ACROSS][place] = sums[i / ACROSS][i % ACROSS];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < lower) {
#pragma unroll
            for (int i = 0; i < ITEM_M * ACROSS; i++)
                sums[i / ACROSS][i % ACROSS] +=
                    passed[i / ACROSS][i % ACROSS][(id + lower) % (THREADS / 2)];
        }
    }
}

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1), vec_type_hint(row_vector)))
void gemm(int m, int n, int k, global const float* restrict a, global const float* restrict b,
          global float* restrict c) {
    local column_vector a_tiles[BUFFERS][A_LINE(TILE_K) / VECTOR_M];
    local row_vector b_tiles[BUFFERS][B_VECTORS];

    // Neighbouring work-items form strips LANES_N wide, so that a warp reads few distinct values.
    const uint id = SLICES > 1 ? get_local_id(0) % SLICE : get_local_id(0);
    const uint slice = SLICES > 1 ? get_local_id(0) / SLICE : 0;
    const uint x = id % LANES_N + id / (LANES_N * GROUP_M) * LANES_N;
    const uint y = id / LANES_N % GROUP_M;
    const int left = get_group_id(0) * TILE_N;
    const int top = get_group_id(1) * TILE_M;

    row_vector sums[ITEM_M][ACROSS] = {{0.0f}};
    operands held = {{{0.0f}}};
    share next;

    // The last tiles go first, which leaves only whole ones for the loop.
    const int last = (k - 1) / TILE_K * TILE_K;
    fetch(&next, m, n, k, a, b, last, true);
    stage(&next, (local float*)a_tiles[0], b_tiles[0]);

    int buffer = 0;
    for (int depth = 0; depth <= last; depth += TILE_K) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (PREFETCH && depth < last) fetch(&next, m, n, k, a, b, depth, false);

        local const column_vector* a_read = a_tiles[buffer] + slice * (A_LINE(STEPS) / VECTOR_M) + y;
        local const row_vector* b_read = b_tiles[buffer] + slice * STEPS * (TILE_N / VECTOR_N) + x;
#pragma unroll 1
        for (int first = 0; first < STEPS; first += UNROLL) {
#pragma unroll
            for (int u = 0; u < UNROLL; u++) {
                operands read;
#pragma unroll
                for (int i = 0; i < ITEM_M / VECTOR_M; i++)
                    read.a[i].all = a_read[A_LINE(u) / VECTOR_M + i * GROUP_M];
#pragma unroll
                for (int j = 0; j < ACROSS; j++)
                    read.b[j] = b_read[u * (TILE_N / VECTOR_N) + j * GROUP_N];
                accumulate(sums, READ_AHEAD ? &held : &read);
                held = read;
            }
            a_read += A_LINE(UNROLL) / VECTOR_M;
            b_read += UNROLL * (TILE_N / VECTOR_N);
        }

        if (BUFFERS == 1) barrier(CLK_LOCAL_MEM_FENCE);
        buffer = BUFFERS - 1 - buffer;
        if (depth < last) {
            if (!PREFETCH) fetch(&next, m, n, k, a, b, depth, false);
            stage(&next, (local float*)a_tiles[buffer], b_tiles[buffer]);
        }
    }
    if (READ_AHEAD) accumulate(sums, &held);
#if SLICES > 1
    local row_vector passed[ITEM_M][ACROSS][THREADS / 2];
    add_slices(sums, passed);
    if (slice) return;
#endif

#pragma unroll
    for (int i = 0; i < ITEM_M; i++) {
        const int row = top + (i / VECTOR_M * GROUP_M + y) * VECTOR_M + i % VECTOR_M;
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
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
