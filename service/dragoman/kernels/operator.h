// What a kernel sees of ONNX Runtime: tensors in, tensors out, and the session's threads.
#pragma once

#include <stddef.h>

#include "vectors.h"

enum { MOST_INPUTS = 10, MOST_OUTPUTS = 3, MOST_DIMENSIONS = 4 };

// ONNX's own numbers for them. ANY, as the last input, stands for any number of any type.
typedef enum { ANY = -1, FLOAT32 = 1, UINT8, INT8, UINT16, INT32 = 6, INT64, FLOAT16 = 10 } Type;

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

#define OPERATORS(each)                                                                      \
    each(embed), each(project), each(feed_forward), each(add_and_normalise),                 \
        each(attend_in_sentences), each(attend_int8), each(attend_float16), each(ssru),      \
        each(best_tokens), each(best_of_shortlist), each(pick_best), each(score_picks),      \
        each(greedy_loop)

#define ITSELF(operator) operator
extern const Operator OPERATORS(ITSELF);

// The caller is ONNX Runtime (registration.c), or a kernel that runs others (greedy_loop.c).
struct Call {
    Shape (*input_shape)(Call *, size_t index);
    void *(*new_output)(Call *, size_t index, size_t dimensions, const int64_t *shape);
    void (*fail)(Call *, const char *message);
    void (*in_parallel)(Call *, void (*task)(void *, size_t), void *job, size_t count);
};

// It costs an allocation, so kernels ask only for the shapes that they need.
INLINE Shape input_shape(Call *call, size_t index) { return call->input_shape(call, index); }

// NULL if the call has failed, as it does when there is no memory.
INLINE void *new_output(Call *call, size_t index, size_t dimensions, const int64_t *shape) {
    return call->new_output(call, index, dimensions, shape);
}

INLINE void fail(Call *call, const char *message) { call->fail(call, message); }

// Runs tasks 0 to count - 1, unless the call has failed. Each must write a part of its own, so that
// threads change no result.
INLINE void in_parallel(Call *call, void (*task)(void *job, size_t number), void *job, size_t count) {
    call->in_parallel(call, task, job, count);
}

INLINE void *new_matrix(Call *call, size_t index, int64_t rows, int64_t columns) {
    return new_output(call, index, 2, (int64_t[]){rows, columns});
}

INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

INLINE int64_t parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

INLINE int64_t whole_vectors(int64_t count) { return parts(count, LANES) * LANES; }
