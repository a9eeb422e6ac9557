// Keeps the best few of many scores as they pass by. Of equal scores, the earlier is the better.
#pragma once

#include "operator.h"

// A score above its column, in bits that sort from the worst pick to the best.
typedef int64_t Pick;

typedef union {
    float value;
    int32_t bits;
} Score;

// The bits of negative floats sort backwards. This turns them round, and back again.
INLINE int32_t in_order(int32_t bits) { return bits ^ ((bits >> 31) & INT32_MAX); }

INLINE Pick new_pick(float score, int32_t column) {
    return in_order((Score){score + 0.f}.bits) * ((Pick)1 << 32) + (uint32_t)~column;
}
INLINE float score_of(Pick pick) { return (Score){.bits = in_order(pick >> 32)}.value; }
INLINE int32_t column_of(Pick pick) { return ~(uint32_t)pick; }

INLINE void empty_heap(Pick *heap, int64_t count) {
    for (int64_t place = 0; place < count; place++) heap[place] = new_pick(MINUS_INFINITY, 0);
}

// The worst pick is at the root, and gives way to the new one.
INLINE void replace_worst(Pick *heap, int64_t count, Pick pick) {
    int64_t place = 0;
    for (int64_t child = 1; child < count; place = child, child = 2 * child + 1) {
        child += heap[smaller(child + 1, count - 1)] < heap[child];
        if (heap[child] >= pick) break;
        heap[place] = heap[child];
    }
    heap[place] = pick;
}

INLINE void offer(Pick *heap, int64_t count, Floats scores, int32_t first_column) {
    for (unsigned lanes = lanes_above(scores, score_of(*heap)); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        const Pick pick = new_pick(scores[lane], first_column + lane);
        if (pick > *heap) replace_worst(heap, count, pick);
    }
}

INLINE void sort_best_first(Pick *heap, int64_t count) {
    while (--count > 0) {
        const Pick worst = heap[0];
        replace_worst(heap, count, heap[count]);
        heap[count] = worst;
    }
}
