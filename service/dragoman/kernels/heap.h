// Keeps the best few of many scores as they pass by. Of equal scores, the earlier is the better.
#pragma once

#include "operator.h"

typedef struct {
    float score;
    int32_t column;
} Pick;

INLINE int is_worse(Pick a, Pick b) {
    return (a.score < b.score) | ((a.score == b.score) & (a.column > b.column));
}

INLINE void empty_heap(Pick *heap, int64_t count) {
    for (int64_t place = 0; place < count; place++) heap[place] = (Pick){MINUS_INFINITY, 0};
}

// The worst pick is at the root, and gives way to the new one.
static void replace_worst(Pick *heap, int64_t count, Pick pick) {
    int64_t place = 0;
    for (int64_t child = 1; child < count; place = child, child = 2 * child + 1) {
        child += child + 1 < count && is_worse(heap[child + 1], heap[child]);
        if (!is_worse(heap[child], pick)) break;
        heap[place] = heap[child];
    }
    heap[place] = pick;
}

INLINE void offer(Pick *heap, int64_t count, Floats scores, int32_t first_column) {
    if (!any_above(scores, heap->score)) return;
    for (int lane = 0; lane < LANES; lane++)
        if (scores[lane] > heap->score)
            replace_worst(heap, count, (Pick){scores[lane], first_column + lane});
}

INLINE void sort_best_first(Pick *heap, int64_t count) {
    while (--count > 0) {
        const Pick worst = heap[0];
        replace_worst(heap, count, heap[count]);
        heap[count] = worst;
    }
}
