// What a kernel sees of ONNX Runtime: tensors in, tensors out, and the session's threads.
#pragma once

#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>

#define LANES 8  // floats in a vector. The widths of states and of heads are multiples of it.
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

enum { MOST_INPUTS = 8, MOST_OUTPUTS = 3, MOST_DIMENSIONS = 4 };

// ONNX's own numbers for them.
typedef enum { FLOAT32 = 1, UINT8 = 2, INT8 = 3, INT32 = 6, INT64 = 7, FLOAT16 = 10 } Type;

typedef struct {
    void *data;
    int64_t shape[MOST_DIMENSIONS];
} Tensor;

typedef struct Call Call;

typedef struct {
    const char *name;
    Type inputs[MOST_INPUTS];  // the places left over are zero
    Type outputs[MOST_OUTPUTS];
    void (*compute)(Call *call, const Tensor *inputs);
} Operator;

// NULL if there is no memory for it, and then the call has failed.
void *new_output(Call *call, size_t index, size_t dimensions, const int64_t *shape);

void fail(Call *call, const char *message);

// Runs tasks 0 to count - 1. Each must write a part of its own, so that threads change no result.
void in_parallel(Call *call, void (*task)(void *job, size_t number), void *job, size_t count);

INLINE void *new_matrix(Call *call, size_t index, int64_t rows, int64_t columns) {
    return new_output(call, index, 2, (int64_t[]){rows, columns});
}

INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

INLINE int64_t parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

// The nearest 16-bit integers, which one more packing turns into bytes.
INLINE __m128i round_to_words(__m256 vector) {
    __m256i whole = _mm256_cvtps_epi32(vector);
    return _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
}

INLINE float sum_of_lanes(__m256 vector) {
    __m128 half = _mm256_castps256_ps128(vector) + _mm256_extractf128_ps(vector, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

extern const Operator quantise_rows, multiply, attend, pick_best, score_picks;
