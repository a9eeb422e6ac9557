// The shortlist's two passes over the rare tokens: pick the best estimates, then score the picks.
#include "tile.h"

enum { TASK_ROWS = 16 };

typedef struct {
    float estimate;
    int32_t column;
} Pick;

// The worst pick is at the root of the heap, and gives way to the new one.
static void replace_worst(Pick *heap, int count, Pick pick) {
    int place = 0;
    for (int child = 1; child < count; place = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1].estimate < heap[child].estimate;
        if (heap[child].estimate >= pick.estimate) break;
        heap[place] = heap[child];
    }
    heap[place] = pick;
}

INLINE void offer(Pick *heap, int count, __m256 estimates, int32_t first_column) {
    __m256 better = _mm256_cmp_ps(estimates, _mm256_set1_ps(heap->estimate), _CMP_GT_OQ);
    for (unsigned lanes = _mm256_movemask_ps(better); lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        if (estimates[lane] > heap->estimate)
            replace_worst(heap, count, (Pick){estimates[lane], first_column + lane});
    }
}

typedef struct {
    const uint8_t *bytes;
    Weights weights;
    int32_t *picks;
    int64_t rows, columns, count;
} Picking;

// Estimates go from the registers to the heaps. Written out, they would be megabytes a step.
static void pick_for_rows(void *shared, size_t task) {
    const Picking job = *(const Picking *)shared;
    const int64_t top = task * TASK_ROWS, height = smaller(TASK_ROWS, job.rows - top);
    const uint8_t *bytes = &job.bytes[top * job.weights.depth];
    Pick heaps[height][job.count];
    for (int row = 0; row < height; row++)
        for (int place = 0; place < job.count; place++)
            heaps[row][place] = (Pick){-__builtin_inff(), place};

    for (int64_t column = 0; column < job.columns; column += PANEL) {
        for (int first = 0; first < height; first += TILE_ROWS) {
            const int rows = smaller(TILE_ROWS, height - first);
            Tile tile;
            multiply_tile(tile, &bytes[first * job.weights.depth], rows, job.weights, column);
            for (int row = 0; row < rows; row++)
                UNROLLED for (int half = 0; half < 2; half++)
                    offer(heaps[first + row], job.count, tile[row][half], column + half * LANES);
        }
    }
    for (int row = 0; row < height; row++)
        for (int place = 0; place < job.count; place++)
            job.picks[(top + row) * job.count + place] = heaps[row][place].column;
}

// bytes [rows, depth], the three Weights, count [] -> [rows, count]
// The columns in which each row's product is largest, in no order. No panel may be padded.
static void compute_picks(Call *call, const Tensor *inputs) {
    Picking job = {
        .bytes = inputs[0].data,
        .weights = weights_from(&inputs[1]),
        .rows = inputs[0].shape[0],
        .columns = inputs[1].shape[0] * PANEL,
        .count = *(const int32_t *)inputs[4].data,
    };
    job.picks = new_matrix(call, 0, job.rows, job.count);
    in_parallel(call, pick_for_rows, &job, parts(job.rows, TASK_ROWS));
}

typedef struct {
    const float *states;
    const uint16_t *table;
    const int64_t *picks;
    float *scores;
    int64_t width, count;
} Scoring;

static void score_row(void *shared, size_t row) {
    const Scoring job = *(const Scoring *)shared;
    const float *state = &job.states[row * job.width];
    const int64_t *picks = &job.picks[row * job.count];
    for (int64_t place = 0; place < job.count; place++) {
        const uint16_t *vector = &job.table[picks[place] * job.width];
        const uint16_t *later = &job.table[picks[smaller(place + 2, job.count - 1)] * job.width];
        __m256 sum = _mm256_setzero_ps();
        for (int64_t at = 0; at < job.width; at += LANES) {
            __builtin_prefetch(&later[at]);
            __m256 weights = _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)&vector[at]));
            sum = _mm256_fmadd_ps(_mm256_loadu_ps(&state[at]), weights, sum);
        }
        job.scores[row * job.count + place] = sum_of_lanes(sum);
    }
}

// states [rows, width], table [tokens, width], picks [rows, count] -> [rows, count]
static void compute_scores(Call *call, const Tensor *inputs) {
    const int64_t rows = inputs[2].shape[0], count = inputs[2].shape[1];
    const int64_t width = inputs[0].shape[1];
    float *scores = new_matrix(call, 0, rows, count);
    Scoring job = {inputs[0].data, inputs[1].data, inputs[2].data, scores, width, count};
    in_parallel(call, score_row, &job, rows);
}

const Operator pick_best = {
    "PickBest", {UINT8, INT8, INT32, FLOAT32, INT32}, {INT32}, compute_picks};
const Operator score_picks = {"ScorePicks", {FLOAT32, FLOAT16, INT64}, {FLOAT32}, compute_scores};
