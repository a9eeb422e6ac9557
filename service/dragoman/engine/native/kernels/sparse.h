// The product of a row's positive part with int8 weights, as it follows a ReLU.
//
// A ReLU leaves few numbers standing: about a fifth in Firefox's models, and a twentieth in T5.
// So the weights lie input by input, and only those of the inputs that are left are read at all.
// The sums are exact, and so the same on every instruction set. graph/packing.py lays out the
// weights.
#pragma once

#include "quantise.h"

// Weights lie in strips of columns, each shuffled so that its sums come out in order.
enum { STRIP = 128, STRIP_VECTORS = LANES == 16 ? 2 : 4, RUN = 8 };
enum { AHEAD = 2 };  // runs by which weights are asked for, since the processor cannot guess them

typedef struct {
    int64_t depth, columns;
    const float *scales, *bias;  // [columns]
    const uint8_t *peaks;        // [depth]: the size of each input's largest weight
    const int8_t *strips;        // [columns / STRIP, depth, STRIP]
} SparseWeights;

INLINE SparseWeights unpack_sparse(const void *packed) {
    const int32_t *head = packed;
    const char *start = packed;
    return (SparseWeights){head[0], head[1], (const float *)(start + head[2]),
                           (const float *)(start + head[3]), (const uint8_t *)start + head[4],
                           (const int8_t *)start + head[5]};
}

// Inputs whose products can all be added up in 16 bits. Places left over have a level of zero.
typedef struct {
    uint16_t inputs[RUN];
    uint8_t levels[RUN];
} Run;

typedef struct {
    Run *runs, *end;
    float step;
} SparseRow;

typedef uint16_t Places __attribute__((vector_size(16)));

static Places places_of_bits[256];

__attribute__((constructor)) static void list_the_bits(void) {
    for (int bits = 0; bits < 256; bits++)
        for (int place = 0, count = 0; place < 8; place++)
            if (bits >> place & 1) places_of_bits[bits][count++] = place;
}

// Rounds a row to levels from 0 to 255, and lists the inputs whose level is not 0.
INLINE int64_t list_positive(const float *row, int64_t depth, float factor, uint8_t *levels,
                             uint16_t *inputs) {
    int64_t count = 0;
    for (int64_t start = 0; start < depth; start += 16) {
        unsigned positive = 0;
        UNROLLED for (int at = 0; at < 16; at += LANES) {
            const Floats scaled = larger(load(&row[start + at]) * factor, (Floats){0});
            store_int8(&levels[start + at], nearest(scaled) - 128, 128);
            positive |= lanes_above(scaled, 0.5f) << at;
        }
        UNROLLED for (int at = 0; at < 16; at += 8) {
            const Places places = places_of_bits[positive >> at & 255] + (uint16_t)(start + at);
            __builtin_memcpy(&inputs[count], &places, sizeof places);
            count += __builtin_popcount(positive >> at & 255);
        }
    }
    return count;
}

// `runs` must have room for one for each input.
INLINE SparseRow find_runs(const float *row, const SparseWeights *weights, Run *runs) {
    const int64_t depth = weights->depth;
    const float peak = peak_of(row, depth, 1);
    uint8_t levels[depth];
    uint16_t inputs[depth + RUN];
    const int64_t count = list_positive(row, depth, peak > 1e-30f ? 255 / peak : 0, levels, inputs);
    __builtin_memset(&inputs[count], 0, sizeof runs->inputs);

    Run *run = runs;
    for (int64_t next = 0; next < count; run++) {
        __builtin_memcpy(run->inputs, &inputs[next], sizeof run->inputs);
        int32_t bound = 0, taken = 0;
        UNROLLED for (int n = 0; n < RUN; n++) {
            const int32_t level = levels[inputs[next + n]];
            bound += level * weights->peaks[inputs[next + n]];
            const int fits = (bound <= INT16_MAX) & (next + n < count);  // a branch would be slower
            run->levels[n] = level & -fits;
            taken += fits;
        }
        next += taken;
    }
    return (SparseRow){runs, run, peak / 255};
}

// Adds the row's products with STRIP_VECTORS vectors of weights, each of which gives four of sums.
INLINE void add_runs(const SparseRow *row, const int8_t *weights, Ints sums[STRIP_VECTORS][4]) {
    for (const Run *run = row->runs; run < row->end; run++) {
        Words narrow[STRIP_VECTORS][2] = {0};
        UNROLLED for (int at = 0; at < RUN; at += 2) {
            const int8_t *first = &weights[(size_t)run->inputs[at] * STRIP];
            const int8_t *second = &weights[(size_t)run->inputs[at + 1] * STRIP];
            UNROLLED for (int line = 0; line < 4 * LANES * STRIP_VECTORS; line += 64) {
                __builtin_prefetch(&weights[(size_t)run[AHEAD].inputs[at] * STRIP + line]);
                __builtin_prefetch(&weights[(size_t)run[AHEAD].inputs[at + 1] * STRIP + line]);
            }
            UNROLLED for (int n = 0; n < STRIP_VECTORS; n++)
                add_two_inputs(narrow[n], load_ints(&first[4 * LANES * n]),
                               load_ints(&second[4 * LANES * n]), &run->levels[at]);
        }
        UNROLLED for (int n = 0; n < STRIP_VECTORS; n++)
            UNROLLED for (int half = 0; half < 2; half++) {
                sums[n][2 * half] += (Ints)narrow[n][half] << 16 >> 16;
                sums[n][2 * half + 1] += (Ints)narrow[n][half] >> 16;
            }
    }
}

// The row times the STRIP of columns from `left` on, scaled, plus the bias.
INLINE void multiply_strip(const SparseRow *row, const SparseWeights *weights, int64_t left,
                           float *product) {
    for (int first = 0; first < STRIP; first += 4 * LANES * STRIP_VECTORS) {
        Ints sums[STRIP_VECTORS][4] = {0};
        add_runs(row, &weights->strips[left * weights->depth + first], sums);
        UNROLLED for (int n = 0; n < STRIP_VECTORS; n++)
            UNROLLED for (int k = 0; k < 4; k++) {
                const int byte = first + 4 * LANES * n;
                const int64_t column = left + byte / 64 * 64 + 16 * k + byte % 64 / 4;
                if (column >= weights->columns) continue;
                const Floats scaled = to_floats(sums[n][k]) * load(&weights->scales[column]);
                store(&product[column], scaled * row->step + load(&weights->bias[column]));
            }
    }
}
