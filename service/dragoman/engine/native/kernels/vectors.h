// Vectors as wide as the instruction set has them. The kernels are written once against this file,
// and compiled once for each set. A set's own header supplies:
//
//   TILE_ROWS, TILE_VECTORS    how much of a product fits in its registers
//   DENSE_PERCENT              the share of positive inputs from which skipping zeros doesn't pay
//   add_products               in each lane, four bytes times four weights, added to a sum.
//                              A byte from 0 to 255 is stored less BYTE_BIAS.
//   add_signed_products        the same for bytes within ±127, as if each weight were
//                              WEIGHT_BIAS larger
//   add_two_inputs             two vectors of weights, each times a byte, added to sums of 16 bits.
//                              Of every 16 weights, eight go to each of two vectors of sums.
//   even_lanes, odd_lanes      lanes 0, 2, 4... or 1, 3, 5... of two vectors in a row
//   lanes_above                a bit for each lane that exceeds a limit
//   store_int8                 which saturates, and then flips the given bits
//   and a few plainer ones.
#pragma once

#include <stdint.h>

#if defined(__aarch64__)
#define LANES 4
#elif defined(__AVX512BW__)
#define LANES 16
#else
#define LANES 8
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define MINUS_INFINITY (-__builtin_inff())

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));
typedef int16_t Words __attribute__((vector_size(4 * LANES)));

INLINE Floats every_lane(float x) { return x - (Floats){0}; }

#if LANES == 4
#include "vectors/neon.h"
#elif LANES == 16
#include "vectors/avx512.h"
#else
#include "vectors/avx2.h"
#endif

INLINE Ints load_ints(const void *from) {
    Ints x;
    __builtin_memcpy(&x, from, sizeof x);
    return x;
}
INLINE Floats load(const float *from) { return (Floats)load_ints(from); }
INLINE void store(float *to, Floats x) { __builtin_memcpy(to, &x, sizeof x); }
INLINE Floats to_floats(Ints x) { return __builtin_convertvector(x, Floats); }

INLINE Floats add_neighbours(Floats a, Floats b) { return even_lanes(a, b) + odd_lanes(a, b); }

// Lane k of vector n changes places with lane n of vector k.
INLINE void transpose(Floats square[LANES]) {
    UNROLLED for (int round = 1; round < LANES; round *= 2) {
        Floats dealt[LANES];
        UNROLLED for (int n = 0; n < LANES / 2; n++) {
            dealt[n] = even_lanes(square[2 * n], square[2 * n + 1]);
            dealt[LANES / 2 + n] = odd_lanes(square[2 * n], square[2 * n + 1]);
        }
        UNROLLED for (int n = 0; n < LANES; n++) square[n] = dealt[n];
    }
}

INLINE float sum_of_lanes(Floats x) {
    UNROLLED for (int lanes = LANES; lanes > 1; lanes /= 2) x = add_neighbours(x, x);
    return x[0];
}

// Lane n of the result is the sum of vector n. The vectors are spoilt.
INLINE Floats sum_of_each(Floats vectors[LANES]) {
    UNROLLED for (int count = LANES / 2; count >= 1; count /= 2)
        UNROLLED for (int n = 0; n < count; n++)
            vectors[n] = add_neighbours(vectors[2 * n], vectors[2 * n + 1]);
    return vectors[0];
}

INLINE float largest_lane(Floats x) {
    UNROLLED for (int lanes = LANES; lanes > 1; lanes /= 2)
        x = larger(even_lanes(x, x), odd_lanes(x, x));
    return x[0];
}

// `x`, with minus infinity in all but its first `count` lanes.
INLINE Floats first_lanes(Floats x, int32_t count) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const Ints kept = load_ints(numbers) < count;
    return (Floats)(((Ints)x & kept) | ((Ints)every_lane(MINUS_INFINITY) & ~kept));
}

// For x up to 80, as 2^n e^r with a whole n and a small r, whose series is short.
INLINE Floats exponential(Floats x) {
    x = larger(every_lane(-60), x);  // nothing can tell, and products stay clear of slow subnormals
    const Ints n = nearest(x * 1.44269504f);
    const Floats r = x - to_floats(n) * 0.69314718f;
    const Floats tail = 1 / 6.f + r * (1 / 24.f + r * (1 / 120.f));
    return (1 + r * (1 + r * (0.5f + r * tail))) * (Floats)((n + 127) << 23);
}

INLINE Floats sigmoid(Floats x) { return 1 / (1 + exponential(-larger(every_lane(-60), x))); }

// Softmax in place, but for the division: returns the sum. The scores fill whole vectors, in which
// lanes past the end hold minus infinity.
INLINE float weigh(float *scores, int64_t count) {
    Floats largest = load(scores), total = {0};
    for (int64_t at = LANES; at < count; at += LANES) largest = larger(largest, load(&scores[at]));
    const float best = largest_lane(largest);
    for (int64_t at = 0; at < count; at += LANES) {
        const Floats weights = exponential(load(&scores[at]) - best);
        store(&scores[at], weights);
        total += weights;
    }
    return sum_of_lanes(total);
}
