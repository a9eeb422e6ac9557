// What a kernel sees of the runner: tensors in, matrices out, and threads to share work with.
#pragma once

#include <stddef.h>

#include "vectors.h"

enum { MOST_INPUTS = 10, MOST_OUTPUTS = 3, MOST_DIMENSIONS = 3 };

typedef struct {
    int64_t of[MOST_DIMENSIONS];
} Shape;

typedef struct {
    void *data;
    Shape shape;
} Tensor;

// Memory that holds one output after another, and grows to fit the largest.
typedef struct {
    Tensor tensor;
    size_t bytes;
} Register;

typedef struct {
    const Tensor *inputs[MOST_INPUTS];
    Register *outputs[MOST_OUTPUTS];
    struct Team *team;  // NULL if this thread works alone
    const char *error;
} Call;

typedef void Kernel(Call *call, void *const *inputs);

// By the names that the graph builder gives them.
#define KERNELS(each)                                                                        \
    each(embed), each(mark_pace), each(project), each(feed_forward), each(activate),         \
        each(add_and_normalise), each(balance), each(attend_in_sentences),                   \
        each(store_source), each(attend_to_source), each(attend_to_target), each(ssru),      \
        each(best_tokens), each(best_of_shortlist), each(pick_best), each(best_of_picks)

#define ITSELF(kernel) kernel
Kernel KERNELS(ITSELF);

INLINE Shape input_shape(const Call *call, size_t index) { return call->inputs[index]->shape; }

INLINE int32_t integer(const void *input) { return *(const int32_t *)input; }

INLINE void fail(Call *call, const char *message) {
    if (!call->error) call->error = message;
}

// An output of floats or of 32-bit integers. NULL if the call has failed, as for lack of memory.
void *new_matrix(Call *call, size_t index, int64_t rows, int64_t columns);

// Runs tasks 0 to count - 1, unless the call has failed. Each must write a part of its own, so that
// threads change no result.
void in_parallel(Call *call, void (*task)(void *job, size_t number), void *job, size_t count);

INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

INLINE int64_t parts(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

INLINE int64_t whole_vectors(int64_t count) { return parts(count, LANES) * LANES; }
