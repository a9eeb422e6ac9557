// The heart of every int8 product: a few rows times a few vectors of columns, in registers.
// The sums are exact, and so the same on every instruction set. graph/packing.py lays out the
// weights.
//
// Without VNNI, AVX2 multiplies bytes and adds neighbours in 16 bits. Widening those sums takes a
// second multiplication, and multipliers are what a core runs out of. So two sums are added while
// still narrow, and widened together: eight inputs take three multiplications instead of four.
// Where weights are large enough to overflow that, their excess is in blocks of its own.
#pragma once

#include "quantise.h"

enum { PANEL = 16, TILE_COLUMNS = TILE_VECTORS * LANES, BLOCK = 8 * PANEL };

typedef struct {
    int64_t depth, columns;
    const float *scales, *bias;   // [columns]
    const int32_t *totals;        // [columns]: the sum of each one's weights
    const int8_t *panels;         // [columns / PANEL, depth / 4, PANEL, 4]
    const int32_t *first_excess;  // [columns / PANEL + 1]: where each panel's blocks start
    const int32_t *excess_depth;  // [blocks]: the first of the eight inputs that each one is for
    const int8_t *excess;         // [blocks, 2, PANEL, 4]
    int32_t zero;                 // the byte that stands for an input of 0
} Weights;

// The weights of the next tile of columns, which are fetched while this one's rows are worked on.
typedef struct {
    const int8_t *start;
    int64_t pace;  // bytes for every four inputs
} Fetch;

// The share of one of the `tiles` of rows. Spread out so, memory and multipliers work at once.
INLINE Fetch share_of_next(const Weights *weights, int64_t column, int64_t tile, int64_t tiles) {
    const int64_t pace = parts(4 * TILE_COLUMNS, tiles), depth = weights->depth;
    return (Fetch){weights->panels + (column + TILE_COLUMNS) * depth + tile * pace * depth / 4, pace};
}

INLINE void fetch_some(Fetch *fetch, int fours) {
    __builtin_prefetch(fetch->start, 0, 2);
    if (fetch->pace * fours > 64)
        UNROLLED for (int at = 64; at < 4 * TILE_COLUMNS * fours; at += 64)
            __builtin_prefetch(fetch->start + at, 0, 2);
    fetch->start += fetch->pace * fours;
}

typedef Ints Sums[TILE_ROWS][TILE_VECTORS];

// Packed weights start with their sizes, and then the place of each array.
INLINE Weights unpack(const void *packed) {
    const int32_t *head = packed;
    const void *at[7];
    for (int n = 0; n < 7; n++) at[n] = (const char *)packed + head[2 + n];
    return (Weights){head[0], head[1], at[0], at[1], at[2], at[3], at[4], at[5], at[6], ZERO};
}

INLINE Ints four_bytes_in_every_lane(const uint8_t *bytes) {
    int32_t four;
    __builtin_memcpy(&four, bytes, sizeof four);
    return four + (Ints){0};
}

#ifdef NARROW_SUMS

INLINE void add_block(Sums sums, const uint8_t *bytes, int rows, int64_t depth,
                      const int8_t *block) {
    UNROLLED for (int row = 0; row < rows; row++) {
        const Ints first = four_bytes_in_every_lane(&bytes[row * depth]);
        const Ints second = four_bytes_in_every_lane(&bytes[row * depth + 4]);
        UNROLLED for (int n = 0; n < TILE_VECTORS; n++) {
            const int8_t *weights = block + 4 * LANES * n;
            const __m256i low = narrow_products(first, load_ints(weights));
            const __m256i high = narrow_products(second, load_ints(weights + 4 * PANEL));
            sums[row][n] = add_widened(sums[row][n], _mm256_add_epi16(low, high));
        }
    }
}

INLINE void add_columns(Sums sums, const uint8_t *bytes, int rows, const Weights *weights,
                        int64_t column, Fetch fetch) {
    const int64_t depth = weights->depth;
    const int8_t *block = weights->panels + column * depth;
    for (int64_t at = 0; at < depth; at += 8, block += BLOCK) {
        fetch_some(&fetch, 2);
        add_block(sums, &bytes[at], rows, depth, block);
    }
    const int32_t *first = &weights->first_excess[column / PANEL];
    for (int64_t n = first[0]; n < first[1]; n++)
        add_block(sums, &bytes[weights->excess_depth[n]], rows, depth, &weights->excess[n * BLOCK]);
}

#else

INLINE void add_columns(Sums sums, const uint8_t *bytes, int rows, const Weights *weights,
                        int64_t column, Fetch fetch) {
    const int64_t depth = weights->depth;
    const int8_t *panels = weights->panels + column * depth;
    for (int64_t at = 0; at < depth; at += 4, panels += 4 * PANEL) {
        Ints vectors[TILE_VECTORS];
        fetch_some(&fetch, 1);
        UNROLLED for (int n = 0; n < TILE_VECTORS; n++)
            vectors[n] = load_ints(&panels[n * LANES / PANEL * PANEL * depth + n * LANES % PANEL * 4]);
        UNROLLED for (int row = 0; row < rows; row++) {
            const Ints four = four_bytes_in_every_lane(&bytes[row * depth + at]);
            UNROLLED for (int n = 0; n < TILE_VECTORS; n++)
                sums[row][n] = add_products(sums[row][n], four, vectors[n]);
        }
    }
}

#endif

// `rows` must be a constant, so that the loops unroll and the sums stay in registers.
INLINE void multiply_rows(const uint8_t *bytes, const float *steps, int rows, const Weights *weights,
                          int64_t column, Fetch fetch, float *product, int64_t stride) {
    Sums sums;
    UNROLLED for (int n = 0; n < TILE_VECTORS; n++) {
        const Ints totals = load_ints(&weights->totals[column + n * LANES]);
        UNROLLED for (int row = 0; row < rows; row++)
            sums[row][n] = totals * (BYTE_BIAS - weights->zero);
    }
    add_columns(sums, bytes, rows, weights, column, fetch);
    UNROLLED for (int n = 0; n < TILE_VECTORS; n++) {
        const Floats scales = load(&weights->scales[column + n * LANES]);
        const Floats bias = load(&weights->bias[column + n * LANES]);
        UNROLLED for (int row = 0; row < rows; row++)
            store(&product[row * stride + n * LANES],
                  to_floats(sums[row][n]) * scales * steps[row] + bias);
    }
}

// Up to TILE_ROWS quantised rows times the TILE_COLUMNS from `column` on, scaled, plus the bias.
static void multiply_tile(const uint8_t *bytes, const float *steps, int rows,
                          const Weights *weights, int64_t column, Fetch fetch, float *product,
                          int64_t stride) {
#define CASE(count)                          \
    if (count <= TILE_ROWS && rows == count) \
        multiply_rows(bytes, steps, smaller(count, TILE_ROWS), weights, column, fetch, product, stride);
    CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6)
#undef CASE
}

INLINE void quantise_rows(const float *rows, int64_t count, const Weights *weights, uint8_t *bytes,
                          float *steps) {
    const int64_t depth = weights->depth;
    for (int64_t row = 0; row < count; row++)
        steps[row] = weights->zero
                         ? quantise_row(&rows[row * depth], depth, BYTE_BIAS, &bytes[row * depth])
                         : quantise_positive(&rows[row * depth], depth, &bytes[row * depth]);
}
