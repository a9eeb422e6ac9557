// The low-rank shortlist's two passes over the rare tokens: pick by estimates, then score the picks.
#include "ranking.h"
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
void pick_best(Call *call, void *const *inputs) {
    Picking job = {
        .rows = inputs[0],
        .weights = unpack(inputs[1]),
        .row_count = input_shape(call, 0).of[0],
        .count = integer(inputs[2]),
    };
    job.picks = new_matrix(call, 0, job.row_count, job.count);
    in_parallel(call, pick_for_rows, &job, parts(job.row_count, TASK_ROWS));
}

typedef struct {
    const float *states, *common_logits, *bias;
    const int32_t *picks, *common, *rare;
    const uint16_t *table;
    float scale;
    int64_t width, commons, count;
    Best best;
} Scoring;

static void score_row(void *shared, size_t row) {
    const Scoring job = *(const Scoring *)shared;
    const float *state = &job.states[row * job.width];
    const int32_t *picks = &job.picks[row * job.count];
    float logits[job.commons + job.count];
    __builtin_memcpy(logits, &job.common_logits[row * job.commons], 4 * job.commons);

    for (int64_t place = 0; place < job.count; place++) {
        const int64_t token = job.rare[picks[place]];
        const int64_t later = job.rare[picks[smaller(place + 2, job.count - 1)]];
        Floats sum = {0};
        for (int64_t at = 0; at < job.width; at += LANES) {
            __builtin_prefetch(&job.table[later * job.width + at]);
            sum += load(&state[at]) * load_float16(&job.table[token * job.width + at]);
        }
        logits[job.commons + place] = sum_of_lanes(sum) * job.scale + job.bias[token];
    }

    write_best(job.best, row, logits, job.commons + job.count);
    int32_t *tokens = &job.best.tokens[row * job.best.count];
    for (int32_t *column = tokens; column < tokens + job.best.count; column++)
        *column = *column < job.commons ? job.common[*column] : job.rare[picks[*column - job.commons]];
}

// states [rows, width], count [], the common tokens' logits [rows, commons], picks [rows, picks]
// common [commons] and rare [rares]: the tokens of those columns, and of the picks
// table [vocabulary, width] in float16, scale [] and bias [vocabulary]: the output projection
// -> log-probabilities and tokens [rows, count], best first
void best_of_picks(Call *call, void *const *inputs) {
    const Shape states = input_shape(call, 0);
    Scoring job = {
        .states = inputs[0],
        .common_logits = inputs[2],
        .picks = inputs[3],
        .common = inputs[4],
        .rare = inputs[5],
        .table = inputs[6],
        .scale = *(const float *)inputs[7],
        .bias = inputs[8],
        .width = states.of[1],
        .commons = input_shape(call, 2).of[1],
        .count = input_shape(call, 3).of[1],
        .best = new_best(call, states.of[0], inputs[1]),
    };
    in_parallel(call, score_row, &job, states.of[0]);
}
