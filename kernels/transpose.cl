// dst = the transpose of src, which has h rows of w floats.
//
// A work-group moves one tile through local memory, so that it reads and writes along rows. With
// SQUARES, each work-item instead turns squares of VECTOR x VECTOR in registers, as suits a CPU.

#define JOIN_NOW(left, right) left##right
#define JOIN(left, right) JOIN_NOW(left, right)

#if VECTOR == 1
typedef float vector;
#else
typedef JOIN(float, VECTOR) vector;
#endif

typedef union { vector all; float lane[VECTOR]; } lanes;

#if SQUARES
// A round gathers the lines' even lanes, and then their odd ones. log2(VECTOR) rounds transpose.
static inline void turn_square(int w, int h, global const float* src, global float* dst,
                               int columns, int rows) {
    if (columns < VECTOR || rows < VECTOR) {
        for (int x = 0; x < columns; x++)
            for (int y = 0; y < rows; y++) dst[(size_t)x * h + y] = src[(size_t)y * w + x];
        return;
    }
    vector lines[VECTOR], next[VECTOR];
#pragma unroll
    for (int i = 0; i < VECTOR; i++) lines[i] = JOIN(vload, VECTOR)(0, src + (size_t)i * w);
#pragma unroll
    for (int done = 1; done < VECTOR; done *= 2) {
#pragma unroll
        for (int i = 0; i < VECTOR / 2; i++) {
            next[i] = (vector)(lines[2 * i].even, lines[2 * i + 1].even);
            next[VECTOR / 2 + i] = (vector)(lines[2 * i].odd, lines[2 * i + 1].odd);
        }
#pragma unroll
        for (int i = 0; i < VECTOR; i++) lines[i] = next[i];
    }
#pragma unroll
    for (int i = 0; i < VECTOR; i++) JOIN(vstore, VECTOR)(lines[i], 0, dst + (size_t)i * h);
}
#endif

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(vector)))
void transpose(int w, int h, global const float* restrict src, global float* restrict dst) {
    const uint id = get_local_id(0);
    const int left = get_group_id(DOWN_FIRST) * TILE_W;
    const int top = get_group_id(1 - DOWN_FIRST) * TILE_H;
    src += (size_t)top * w + left;
    dst += (size_t)left * h + top;

#if SQUARES
#pragma unroll 1
    for (uint i = id; i < TILE_W * TILE_H / (VECTOR * VECTOR); i += GROUP) {
        const int y = i % (TILE_H / VECTOR) * VECTOR, x = i / (TILE_H / VECTOR) * VECTOR;
        const int columns = min(VECTOR, w - left - x), rows = min(VECTOR, h - top - y);
        turn_square(w, h, src + (size_t)y * w + x, dst + (size_t)x * h + y, columns, rows);
    }
#else
    local float tile[TILE_H][TILE_W + PAD];
    const bool whole = left + TILE_W <= w && top + TILE_H <= h;

    if (whole && w % VECTOR == 0) {
#pragma unroll
        for (int i = 0; i < TILE_W * TILE_H; i += GROUP * VECTOR) {
            const uint x = (i + id * VECTOR) % TILE_W, y = (i + id * VECTOR) / TILE_W;
            const lanes row = {*(global const vector*)(src + (size_t)y * w + x)};
#pragma unroll
            for (int j = 0; j < VECTOR; j++) tile[y][x + j] = row.lane[j];
        }
    } else {
#pragma unroll 8
        for (int i = 0; i < TILE_W * TILE_H; i += GROUP) {
            const int x = (i + id) % TILE_W, y = (i + id) / TILE_W;
            tile[y][x] = src[(size_t)min(y, h - top - 1) * w + min(x, w - left - 1)];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    if (whole && h % VECTOR == 0) {
#pragma unroll
        for (int i = 0; i < TILE_W * TILE_H; i += GROUP * VECTOR) {
            const uint y = (i + id * VECTOR) % TILE_H, x = (i + id * VECTOR) / TILE_H;
            lanes column;
#pragma unroll
            for (int j = 0; j < VECTOR; j++) column.lane[j] = tile[y + j][x];
            *(global vector*)(dst + (size_t)x * h + y) = column.all;
        }
    } else {
#pragma unroll 8
        for (int i = 0; i < TILE_W * TILE_H; i += GROUP) {
            const int y = (i + id) % TILE_H, x = (i + id) / TILE_H;
            if (x < w - left && y < h - top) dst[(size_t)x * h + y] = tile[y][x];
        }
    }
#endif
}
