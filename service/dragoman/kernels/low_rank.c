// The low-rank shortlist's two passes over the rare tokens: pick by estimates, then score the picks.
#include "heap.h"
#include "tile.h"

enum { TASK_ROWS = 72 };

typedef struct {
    const float *rows;
    Weights weights;
    int32_t *picks;
    int64_t row_count, count;
} Picking;

// Estimates go straight to the heaps. Written out, they would be megabytes a step.
static void pick_for_rows(void *shared, size_t task) {
    const Picking job = *(const Picking *)shared;
    const int64_t top = task * TASK_ROWS, height = smaller(TASK_ROWS, job.row_count - top);
    const int64_t depth = job.weights.depth, columns = job.weights.columns;
    uint8_t bytes[height * depth];
    float steps[TASK_ROWS], tile[TILE_ROWS][TILE_COLUMNS];
    Pick heaps[height][job.count];
    quantise_rows(&job.rows[top * depth], height, &job.weights, bytes, steps);
    empty_heap(*heaps, height * job.count);

    for (int64_t column = 0; column < columns; column += TILE_COLUMNS) {
        for (int64_t first = 0; first < height; first += TILE_ROWS) {
            const int rows = smaller(TILE_ROWS, height - first);
            const Fetch fetch =
                share_of_next(&job.weights, column, first / TILE_ROWS, parts(height, TILE_ROWS));
            multiply_tile(&bytes[first * depth], &steps[first], rows, &job.weights, column, fetch,
                          *tile, TILE_COLUMNS);
            for (int row = 0; row < rows; row++)
                for (int64_t at = 0; at < smaller(TILE_COLUMNS, columns - column); at += LANES)
                    offer(heaps[first + row], job.count, load(&tile[row][at]), column + at);
        }
    }
    for (int64_t row = 0; row < height; row++)
        for (int64_t place = 0; place < job.count; place++)
            job.picks[(top + row) * job.count + place] = column_of(heaps[row][place]);
}

// rows [rows, depth], packed weights, count [] -> [rows, count]
// The columns in which each row's product is largest, in no order. They fill whole panels.
static void compute_picks(Call *call, void *const *inputs) {
    Picking job = {
        .rows = inputs[0],
        .weights = unpack(inputs[1]),
        .row_count = input_shape(call, 0).of[0],
        .count = *(const int32_t *)inputs[2],
    };
    job.picks = new_matrix(call, 0, job.row_count, job.count);
    in_parallel(call, pick_for_rows, &job, parts(job.row_count, TASK_ROWS));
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
        Floats sum = {0};
        for (int64_t at = 0; at < job.width; at += LANES) {
            __builtin_prefetch(&later[at]);
            sum += load(&state[at]) * load_float16(&vector[at]);
        }
        job.scores[row * job.count + place] = sum_of_lanes(sum);
    }
}

// states [rows, width], table [tokens, width], picks [rows, count] -> [rows, count]
static void compute_scores(Call *call, void *const *inputs) {
    const Shape picks = input_shape(call, 2);
    float *scores = new_output(call, 0, 2, picks.of);
    Scoring job = {inputs[0], inputs[1], inputs[2], scores, input_shape(call, 0).of[1], picks.of[1]};
    in_parallel(call, score_row, &job, picks.of[0]);
}

const Operator pick_best = {"PickBest", {FLOAT32, UINT8, INT32}, {INT32}, compute_picks};
const Operator score_picks = {"ScorePicks", {FLOAT32, FLOAT16, INT64}, {FLOAT32}, compute_scores};
