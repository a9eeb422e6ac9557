// What a kernel sees of ONNX Runtime: tensors in, tensors out, and the session's threads.
#pragma once

#include <stddef.h>

#include "vectors.h"

enum { MOST_INPUTS = 10, MOST_OUTPUTS = 3, MOST_DIMENSIONS = 4 };

// ONNX's own numbers for them.
typedef enum { FLOAT32 = 1, UINT8, INT8, UINT16, INT32 = 6, INT64, FLOAT16 = 10 } Type;

typedef struct {
    int64_t of[MOST_DIMENSIONS];
} Shape;

typedef struct Call Call;

typedef struct {
    const char *name;
    Type inputs[MOST_INPUTS];  // the places left over are zero
    Type outputs[MOST_OUTPUTS];
    void (*compute)(Call *call, void *const *inputs);
} Operator;

extern const Operator project, feed_forward, add_and_normalise, attend_in_sentences, attend_int8,
    attend_float16, ssru, best_tokens, best_of_shortlist, pick_best, score_picks;

#define OPERATORS(each)                                                                         \
    each(project), each(feed_forward), each(add_and_normalise), each(attend_in_sentences),      \
        each(attend_int8), each(attend_float16), each(ssru), each(best_tokens),                 \
        each(best_of_shortlist), each(pick_best), each(score_picks)

// It costs an allocation, so kernels ask only for the shapes that they need.
Shape input_shape(Call *call, size_t index);

// NULL if there is no memory for it, and then the call has failed.
void *new_output(Call *call, size_t index, size_t dimensions, const int64_t *shape);

void fail(Call *call, const char *message);

// Runs tasks 0 to count - 1, unless the call has failed. Each must write a part of its own, so that
// threads change no result.
void in_parallel(Call *call, void (*task)(void *job, size_t number), void *job, size_t count);

INLINE void *new_matrix(Call *call, size_t index, int64_t rows, int64_t columns) {
    return new_output(call, index, 2, (int64_t[]){rows, columns});
}

INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

INLINE int64_t parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

INLINE int64_t whole_vectors(int64_t count) { return parts(count, LANES) * LANES; }
