// One step of the SSRU's cell. graph/ssru.py has the equations.
#include "operator.h"

// projected [rows, 2 * width]: each row's forget gate before its sigmoid, and then its input
// caches [rows]: the address of each row's cells [layers, width], which change in place
// positions [rows], layer [] -> update [rows, width]
void ssru(Call *call, void *const *inputs) {
    const int64_t rows = input_shape(call, 0).of[0], width = input_shape(call, 0).of[1] / 2;
    const float *projected = inputs[0];
    float *const *caches = inputs[1];
    const int32_t *positions = inputs[2];
    float *update = new_matrix(call, 0, rows, width);

    for (int64_t row = 0; update && row < rows; row++) {
        const float *gate = &projected[2 * row * width], *input = gate + width;
        float *cells = &caches[row][integer(inputs[3]) * width];
        for (int64_t at = 0; at < width; at += LANES) {
            const Floats forget = sigmoid(load(&gate[at]));
            const Floats before = positions[row] ? load(&cells[at]) : (Floats){0};
            const Floats cell = forget * before + (1 - forget) * load(&input[at]);
            store(&cells[at], cell);
            store(&update[row * width + at], larger((Floats){0}, cell));
        }
    }
}
