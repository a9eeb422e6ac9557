// Projections in int8: rounding the rows, the product, and the bias.
#include "sparse.h"
#include "tile.h"

// A band of rows stays in the second-level cache while the weights pass by.
enum { BAND = 72, SMALLEST_TASK = 1 << 19 };  // multiply-adds that are worth another thread's while

typedef struct {
    const Weights *weights;
    const uint8_t *bytes;
    const float *steps;
    float *product;
    int64_t rows, task_columns;
} Band;

static void multiply_columns(void *shared, size_t task) {
    const Band band = *(const Band *)shared;
    const int64_t columns = band.weights->columns, left = task * band.task_columns;
    const int64_t tiles = parts(band.rows, TILE_ROWS);

    for (int64_t column = left; column < smaller(left + band.task_columns, columns);
         column += TILE_COLUMNS) {
        // The rows are shared out evenly: a tile of one row would be slower than its share.
        for (int64_t tile = 0, top = 0, rows; tile < tiles; tile++, top += rows) {
            rows = band.rows / tiles + (tile < band.rows % tiles);
            const uint8_t *bytes = &band.bytes[top * band.weights->depth];
            float *product = &band.product[top * columns + column], padded[TILE_ROWS][TILE_COLUMNS];
            const int whole = column + TILE_COLUMNS <= columns;
            multiply_tile(bytes, &band.steps[top], rows, band.weights, column,
                          share_of_next(band.weights, column, tile, tiles),
                          whole ? product : *padded, whole ? columns : TILE_COLUMNS);
            for (int64_t row = 0; !whole && row < rows; row++)
                __builtin_memcpy(&product[row * columns], padded[row], 4 * (columns - column));
        }
    }
}

static void project_band(Call *call, const float *rows, int64_t count, const Weights *weights,
                         float *product) {
    uint8_t bytes[count * weights->depth] __attribute__((aligned(64)));
    float steps[BAND];
    quantise_rows(rows, count, weights, bytes, steps);

    // Fetching the weights takes as long as multiplying them by some six rows.
    const int64_t tile_work = (count + 6) * weights->depth * TILE_COLUMNS;
    Band band = {weights, bytes, steps, product, count,
                 parts(SMALLEST_TASK, tile_work) * TILE_COLUMNS};
    in_parallel(call, multiply_columns, &band, parts(weights->columns, band.task_columns));
}

enum { SPARSE_ROWS = 4 };  // that take each strip of weights in turn, while it is near

typedef struct {
    const SparseWeights *weights;
    const float *rows;
    float *product;
    int64_t count;
} SparseBand;

static void multiply_positive(void *shared, size_t task) {
    const SparseBand band = *(const SparseBand *)shared;
    const int64_t depth = band.weights->depth, columns = band.weights->columns;
    const int64_t top = task * SPARSE_ROWS, height = smaller(SPARSE_ROWS, band.count - top);
    Run runs[height * depth + AHEAD];
    SparseRow rows[SPARSE_ROWS];
    for (int64_t n = 0; n < height; n++)
        rows[n] = find_runs(&band.rows[(top + n) * depth], band.weights, n ? rows[n - 1].end : runs);
    for (int64_t left = 0; left < columns; left += STRIP)
        for (int64_t n = 0; n < height; n++)
            multiply_strip(&rows[n], band.weights, left, &band.product[(top + n) * columns]);
}

// Whether to multiply by every weight after all. The sums are the same either way. The dense product
// has the quicker inner loop, but needs some rows to make up for fetching all the weights.
INLINE int is_dense(const float *rows, int64_t count, int64_t depth) {
    if (count < TILE_ROWS) return 0;
    int64_t positive = 0;
    for (int64_t row = 0; row < count; row += TILE_ROWS)
        for (int64_t at = 0; at < depth; at += LANES)
            positive += __builtin_popcount(lanes_above(load(&rows[row * depth + at]), 0));
    return 100 * positive >= DENSE_PERCENT * parts(count, TILE_ROWS) * depth;
}

INLINE int64_t band_height(int64_t rows) { return rows ? parts(rows, parts(rows, BAND)) : 1; }

// rows [rows, depth], packed weights -> [rows, columns]
void project(Call *call, void *const *inputs) {
    const Weights weights = unpack(inputs[1]);
    const float *rows = inputs[0];
    const int64_t count = input_shape(call, 0).of[0], height = band_height(count);
    float *product = new_matrix(call, 0, count, weights.columns);
    for (int64_t top = 0; product && top < count; top += height)
        project_band(call, &rows[top * weights.depth], smaller(height, count - top), &weights,
                     &product[top * weights.columns]);
}

// Two projections with a ReLU between them.
// rows [rows, width], the first's packed weights, and the second's, both packed and sparse
// -> [rows, width], and the work space for a band
void feed_forward(Call *call, void *const *inputs) {
    const Weights expand = unpack(inputs[1]);
    Weights dense = unpack(inputs[2]);
    dense.zero = 0;
    const SparseWeights contract = unpack_sparse(inputs[3]);
    const float *rows = inputs[0];
    const int64_t count = input_shape(call, 0).of[0], height = band_height(count);
    float *update = new_matrix(call, 0, count, contract.columns);
    float *hidden = new_matrix(call, 1, height, expand.columns);
    for (int64_t top = 0; hidden && top < count; top += height) {
        SparseBand band = {&contract, hidden, &update[top * contract.columns],
                           smaller(height, count - top)};
        project_band(call, &rows[top * expand.depth], band.count, &expand, hidden);
        if (is_dense(hidden, band.count, dense.depth))
            project_band(call, hidden, band.count, &dense, band.product);
        else in_parallel(call, multiply_positive, &band, parts(band.count, SPARSE_ROWS));
    }
}
