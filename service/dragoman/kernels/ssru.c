// One step of the SSRU's cell. graph/ssru.py has the equations.
#include "operator.h"

// projected [rows, 2 * width]: each row's forget gate before its sigmoid, and then its input
// cells [rows or more, 1, 1, width], which must be bound to output 1 as well
// positions [rows] -> update [rows, width]
static void compute(Call *call, void *const *inputs) {
    const Shape cache = input_shape(call, 1);
    const int64_t rows = input_shape(call, 0).of[0], width = cache.of[3];
    const float *projected = inputs[0];
    const int32_t *positions = inputs[2];
    float *cells = new_output(call, 1, 4, cache.of);
    if (cells != inputs[1]) fail(call, "the cache is not bound in place");
    if (rows > cache.of[0]) fail(call, "a row lies outside the cache");
    float *update = new_matrix(call, 0, rows, width);

    for (int64_t row = 0; update && row < rows; row++) {
        const float *gate = &projected[2 * row * width], *input = gate + width;
        for (int64_t at = 0; at < width; at += LANES) {
            const Floats forget = 1 / (1 + exponential(-larger(every_lane(-60), load(&gate[at]))));
            const Floats before = positions[row] ? load(&cells[row * width + at]) : (Floats){0};
            const Floats cell = forget * before + (1 - forget) * load(&input[at]);
            store(&cells[row * width + at], cell);
            store(&update[row * width + at], larger((Floats){0}, cell));
        }
    }
}

const Operator ssru = {"Ssru", {FLOAT32, FLOAT32, INT32}, {FLOAT32, FLOAT32}, compute};
