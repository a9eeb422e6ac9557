// A residual sum and the norm that follows it.
#include "operator.h"

// states, update [rows, width], weight, bias [width], epsilon [], centred [] -> normalised, sums
// Unless centred, this is the RMS norm.
static void compute(Call *call, void *const *inputs) {
    const Shape shape = input_shape(call, 0);
    const int64_t width = shape.of[1];
    const float *states = inputs[0], *update = inputs[1], *weight = inputs[2], *bias = inputs[3];
    const float epsilon = *(const float *)inputs[4];
    const int centred = *(const int32_t *)inputs[5];
    float *normalised = new_output(call, 0, 2, shape.of), *sums = new_output(call, 1, 2, shape.of);

    for (int64_t start = 0; sums && start < shape.of[0] * width; start += width) {
        Floats total = {0}, squares = {0};
        for (int64_t at = start; at < start + width; at += LANES) {
            const Floats sum = load(&states[at]) + load(&update[at]);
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

const Operator add_and_normalise = {
    "AddAndNormalise", {FLOAT32, FLOAT32, FLOAT32, FLOAT32, FLOAT32, INT32}, {FLOAT32, FLOAT32},
    compute};
