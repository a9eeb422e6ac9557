// The heart of every int8 product: up to four rows times a panel of 16 columns, in registers.
//
// AVX2 multiplies bytes and adds neighbours in 16 bits. Widening those sums to 32 bits takes a
// second multiplication, and multipliers are what a core runs out of. So two sums are added while
// still narrow, and widened together: eight inputs take three multiplications instead of four. The
// weights are scaled so that this cannot overflow. See graph/compiled.py, which also packs them.
#pragma once

#include "operator.h"

enum { TILE_ROWS = 4, PANEL = 2 * LANES };

typedef struct {
    const int8_t *panels;    // [columns / PANEL, depth / 4, PANEL, 4]
    const int32_t *offsets;  // [columns]: takes back what the rows' zero point adds
    const float *scales;     // [columns]
    int64_t depth;
} Weights;

typedef __m256 Tile[TILE_ROWS][2];

INLINE Weights weights_from(const Tensor inputs[3]) {
    return (Weights){inputs[0].data, inputs[1].data, inputs[2].data, inputs[0].shape[1] * 4};
}

INLINE __m256i load_vector(const void *address) { return _mm256_loadu_si256(address); }

INLINE __m256i four_bytes_in_every_lane(const uint8_t *bytes) {
    int32_t four;
    __builtin_memcpy(&four, bytes, sizeof four);
    return _mm256_set1_epi32(four);
}

// `rows` must be a constant, so that the loops unroll and the sums stay in registers.
INLINE void fill_tile(Tile tile, const uint8_t *bytes, int rows, Weights weights, int64_t column) {
    const int64_t depth = weights.depth;
    const int8_t *panel = weights.panels + column * depth;
    __m256i sums[TILE_ROWS][2];
    UNROLLED for (int row = 0; row < rows; row++)
        UNROLLED for (int half = 0; half < 2; half++)
            sums[row][half] = load_vector(&weights.offsets[column + half * LANES]);

    for (int64_t at = 0; at < depth; at += 8, panel += 8 * PANEL) {
        __builtin_prefetch(panel + depth * PANEL, 0, 2);  // the same place in the next panel
        __builtin_prefetch(panel + depth * PANEL + 64, 0, 2);
        UNROLLED for (int row = 0; row < rows; row++) {
            __m256i first = four_bytes_in_every_lane(&bytes[row * depth + at]);
            __m256i second = four_bytes_in_every_lane(&bytes[row * depth + at + 4]);
            UNROLLED for (int half = 0; half < 2; half++) {
                __m256i narrow = _mm256_add_epi16(
                    _mm256_maddubs_epi16(first, load_vector(panel + 32 * half)),
                    _mm256_maddubs_epi16(second, load_vector(panel + 32 * half + 64)));
                __m256i wide = _mm256_madd_epi16(narrow, _mm256_set1_epi16(1));
                sums[row][half] = _mm256_add_epi32(sums[row][half], wide);
                __asm__("" : "+x"(sums[row][half]));  // or GCC copies each sum on every turn
            }
        }
    }
    UNROLLED for (int row = 0; row < rows; row++)
        UNROLLED for (int half = 0; half < 2; half++)
            tile[row][half] = _mm256_cvtepi32_ps(sums[row][half]) *
                              _mm256_loadu_ps(&weights.scales[column + half * LANES]);
}

INLINE void multiply_tile(Tile tile, const uint8_t *bytes, int rows, Weights weights, int64_t at) {
    switch (rows) {
        case 1: fill_tile(tile, bytes, 1, weights, at); break;
        case 2: fill_tile(tile, bytes, 2, weights, at); break;
        case 3: fill_tile(tile, bytes, 3, weights, at); break;
        default: fill_tile(tile, bytes, TILE_ROWS, weights, at);
    }
}
