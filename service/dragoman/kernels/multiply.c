// The product of quantised rows and packed weights, scaled back to floats, plus a bias.
#include "tile.h"

// A task's rows stay in the second-level cache while its panels pass through the first.
enum { TASK_ROWS = 64, TASK_COLUMNS = 8 * PANEL };

typedef struct {
    const uint8_t *bytes;
    const float *peaks, *bias;
    Weights weights;
    float *product;
    int64_t rows, columns;
} Job;

INLINE void store_row(const Job *job, const __m256 halves[2], int64_t row, int64_t column) {
    float *place = &job->product[row * job->columns + column];
    float values[PANEL];
    const int whole = column + PANEL <= job->columns;  // the last panel may be padded
    UNROLLED for (int half = 0; half < 2; half++) {
        __m256 bias = _mm256_loadu_ps(&job->bias[column + half * LANES]);
        __m256 value = _mm256_fmadd_ps(halves[half], _mm256_set1_ps(job->peaks[row]), bias);
        _mm256_storeu_ps((whole ? place : values) + half * LANES, value);
    }
    if (!whole) __builtin_memcpy(place, values, (job->columns - column) * sizeof(float));
}

static void multiply_block(void *shared, size_t task) {
    const Job job = *(const Job *)shared;
    const int64_t across = parts(job.columns, TASK_COLUMNS);
    const int64_t top = task / across * TASK_ROWS, left = task % across * TASK_COLUMNS;
    const int64_t bottom = smaller(top + TASK_ROWS, job.rows);
    const int64_t right = smaller(left + TASK_COLUMNS, job.columns);

    for (int64_t column = left; column < right; column += PANEL) {
        for (int64_t first = top; first < bottom; first += TILE_ROWS) {
            const int rows = smaller(TILE_ROWS, bottom - first);
            Tile tile;
            multiply_tile(tile, &job.bytes[first * job.weights.depth], rows, job.weights, column);
            for (int row = 0; row < rows; row++) store_row(&job, tile[row], first + row, column);
        }
    }
}

// bytes [rows, depth], peaks [rows, 1], the three Weights, bias, columns [] -> [rows, columns]
static void compute(Call *call, const Tensor *inputs) {
    Job job = {
        .bytes = inputs[0].data,
        .peaks = inputs[1].data,
        .weights = weights_from(&inputs[2]),
        .bias = inputs[5].data,
        .rows = inputs[0].shape[0],
        .columns = *(const int32_t *)inputs[6].data,
    };
    job.product = new_matrix(call, 0, job.rows, job.columns);
    const int64_t tasks = parts(job.rows, TASK_ROWS) * parts(job.columns, TASK_COLUMNS);
    in_parallel(call, multiply_block, &job, tasks);
}

const Operator multiply = {
    "Multiply", {UINT8, FLOAT32, INT8, INT32, FLOAT32, FLOAT32, INT32}, {FLOAT32}, compute};
