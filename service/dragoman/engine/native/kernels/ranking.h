// Turns a row's logits into its best columns and their log-probabilities.
#pragma once

#include "heap.h"

typedef struct {
    float *log_probs;
    int32_t *tokens;
    int64_t count;
} Best;

INLINE Best new_best(Call *call, int64_t rows, const void *count_input) {
    const int64_t count = integer(count_input);
    if (count < 1) fail(call, "at least one token must be asked for");
    return (Best){new_matrix(call, 0, rows, count), new_matrix(call, 1, rows, count), count};
}

INLINE Floats load_logits(const float *logits, int64_t at, int64_t columns) {
    if (at + LANES <= columns) return load(&logits[at]);
    Floats last = every_lane(MINUS_INFINITY);
    __builtin_memcpy(&last, &logits[at], 4 * (columns - at));
    return last;
}

// Log-softmax and top-k in two passes. If there are too few columns, the rest have no probability.
static inline void write_best(Best best, int64_t row, const float *logits, int64_t columns) {
    Pick heap[best.count];
    empty_heap(heap, best.count);
    for (int64_t at = 0; at < columns; at += LANES)
        offer(heap, best.count, load_logits(logits, at, columns), at);
    sort_best_first(heap, best.count);

    const float largest = score_of(*heap);
    Floats total = {0};
    for (int64_t at = 0; at < columns; at += LANES)
        total += exponential(load_logits(logits, at, columns) - largest);
    const float log_total = __builtin_logf(sum_of_lanes(total));
    for (int64_t place = 0; place < best.count; place++) {
        best.log_probs[row * best.count + place] = score_of(heap[place]) - largest - log_total;
        best.tokens[row * best.count + place] = column_of(heap[place]);
    }
}
