// A residual sum and the norm that follows it, and the balancing of the last states.
#include "operator.h"

// states [rows, width], update [rows, width] or empty, weight, bias [width], epsilon [], centred []
// -> normalised, sums. Unless centred, this is the RMS norm.
void add_and_normalise(Call *call, void *const *inputs) {
    const int64_t rows = input_shape(call, 0).of[0], width = input_shape(call, 0).of[1];
    const float *states = inputs[0], *update = input_shape(call, 1).of[0] ? inputs[1] : NULL;
    const float *weight = inputs[2], *bias = inputs[3], epsilon = *(const float *)inputs[4];
    const int centred = integer(inputs[5]);
    float *normalised = new_matrix(call, 0, rows, width), *sums = new_matrix(call, 1, rows, width);

    for (int64_t start = 0; sums && start < rows * width; start += width) {
        Floats total = {0}, squares = {0};
        for (int64_t at = start; at < start + width; at += LANES) {
            const Floats sum = update ? load(&states[at]) + load(&update[at]) : load(&states[at]);
            store(&sums[at], sum);
            total += sum;
        }
        const float mean = centred ? sum_of_lanes(total) / width : 0;
        for (int64_t at = start; at < start + width; at += LANES)
            squares += (load(&sums[at]) - mean) * (load(&sums[at]) - mean);
        const float factor = 1 / __builtin_sqrtf(sum_of_lanes(squares) / width + epsilon);
        for (int64_t at = 0; at < width; at += LANES)
            store(&normalised[start + at],
                  (load(&sums[start + at]) - mean) * factor * load(&weight[at]) + load(&bias[at]));
    }
}

// states [rows, width], centre, divisors [width] -> (states - centre) / divisors
void balance(Call *call, void *const *inputs) {
    const int64_t rows = input_shape(call, 0).of[0], width = input_shape(call, 0).of[1];
    const float *states = inputs[0], *centre = inputs[1], *divisors = inputs[2];
    float *balanced = new_matrix(call, 0, rows, width);

    for (int64_t start = 0; balanced && start < rows * width; start += width)
        for (int64_t at = 0; at < width; at += LANES)
            store(&balanced[start + at],
                  (load(&states[start + at]) - load(&centre[at])) / load(&divisors[at]));
}
