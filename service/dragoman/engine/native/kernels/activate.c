// The activations of a feed-forward layer that is gated, or has no plain ReLU.
#include "operator.h"

enum { RELU, GELU, GELU_TANH, SWISH };  // in the order of the spec's `Activation`

// The normal distribution's share below x, by Abramowitz and Stegun's formula 7.1.26.
INLINE Floats normal_share(Floats x) {
    const Floats size = larger(x, -x) * 0.70710678f, t = 1 / (1 + 0.3275911f * size);
    const Floats tail = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
    const Floats series = t * (0.254829592f + t * (-0.284496736f + t * tail));
    const Floats half_erf = 0.5f - 0.5f * series * exponential(-size * size);
    return 0.5f + (Floats)((Ints)half_erf ^ ((Ints)x & INT32_MIN));
}

INLINE Floats activated(Floats x, int kind) {
    switch (kind) {
    case GELU: return x * normal_share(x);
    case GELU_TANH: return x * sigmoid(1.59576912f * (x + 0.044715f * x * x * x));
    case SWISH: return x * sigmoid(x);
    default: return larger((Floats){0}, x);
    }
}

// hidden [rows, width], factors [rows, width] or empty, kind [] -> activation(hidden) * factors
void activate(Call *call, void *const *inputs) {
    const Shape shape = input_shape(call, 0);
    const float *hidden = inputs[0], *factors = input_shape(call, 1).of[0] ? inputs[1] : NULL;
    const int kind = integer(inputs[2]);
    float *result = new_matrix(call, 0, shape.of[0], shape.of[1]);

    for (int64_t at = 0; result && at < shape.of[0] * shape.of[1]; at += LANES) {
        const Floats x = activated(load(&hidden[at]), kind);
        store(&result[at], factors ? x * load(&factors[at]) : x);
    }
}
