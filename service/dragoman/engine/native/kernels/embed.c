// What enters the first layer: a token's vector, with the signal of its position.
#include "cached.h"

// tokens, positions [rows], table [vocabulary, width], item bytes []
// factors [length], signals [length, width]: for each position -> states [rows, width]
void embed(Call *call, void *const *inputs) {
    const Shape table = input_shape(call, 2);
    const int64_t rows = input_shape(call, 0).of[0], length = input_shape(call, 4).of[0];
    const int64_t width = table.of[1];
    const uint32_t *tokens = inputs[0], *positions = inputs[1];
    const int item_bytes = integer(inputs[3]);
    const float *factors = inputs[4], *signals = inputs[5];
    for (int64_t row = 0; row < rows; row++)
        if (tokens[row] >= table.of[0] || positions[row] >= length)
            fail(call, "a token or its position lies outside the table");
    float *states = new_matrix(call, 0, rows, width);

    for (int64_t row = 0; states && row < rows; row++)
        for (int64_t at = 0; at < width; at += LANES)
            store(&states[row * width + at],
                  load_items(inputs[2], tokens[row] * width + at, item_bytes) * factors[positions[row]] +
                      load(&signals[positions[row] * width + at]));
}

// Overwrites the last channels of each row with the pace's signal: see model/positions.py.
// states [rows, width], positions [rows], which `embed` has checked, signals [length, channels]
// -> [rows, width]
void mark_pace(Call *call, void *const *inputs) {
    const Shape shape = input_shape(call, 0);
    const int64_t width = shape.of[1], channels = input_shape(call, 2).of[1];
    const float *states = inputs[0], *signals = inputs[2];
    const int32_t *positions = inputs[1];
    float *marked = new_matrix(call, 0, shape.of[0], width);

    for (int64_t row = 0; marked && row < shape.of[0]; row++) {
        __builtin_memcpy(&marked[row * width], &states[row * width], 4 * (width - channels));
        __builtin_memcpy(&marked[(row + 1) * width - channels], &signals[positions[row] * channels],
                         4 * channels);
    }
}
