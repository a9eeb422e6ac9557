// A token's vector from a table of int8, with the signal of its position.
#include "operator.h"

// tokens, positions [rows], table [vocabulary, width]
// factors [length], signals [length, width]: for each position -> states [rows, width]
static void compute(Call *call, void *const *inputs) {
    const Shape table = input_shape(call, 2);
    const int64_t rows = input_shape(call, 0).of[0], length = input_shape(call, 3).of[0];
    const int64_t width = table.of[1];
    const uint32_t *tokens = inputs[0], *positions = inputs[1];
    const int8_t *vectors = inputs[2];
    const float *factors = inputs[3], *signals = inputs[4];
    for (int64_t row = 0; row < rows; row++)
        if (tokens[row] >= table.of[0] || positions[row] >= length)
            fail(call, "a token or its position lies outside the table");
    float *states = new_matrix(call, 0, rows, width);

    for (int64_t row = 0; states && row < rows; row++)
        for (int64_t at = 0; at < width; at += LANES)
            store(&states[row * width + at],
                  load_int8(&vectors[tokens[row] * width + at]) * factors[positions[row]] +
                      load(&signals[positions[row] * width + at]));
}

const Operator embed = {"Embed", {INT32, INT32, INT8, FLOAT32, FLOAT32}, {FLOAT32}, compute};
