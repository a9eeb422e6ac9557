// Rounds each row of floats to bytes, on a scale of the row's own.
#include "operator.h"

// The bits of non-negative floats sort as the floats do, so this compares integers. Without its
// sign, a NaN sorts last and spoils its row, as it should. With it, negative values never win.
static float peak_of(const float *row, int64_t width, int positive_only) {
    const int32_t kept_bits = positive_only ? ~0 : INT32_MAX;
    union { int32_t bits; float value; } peak = {0};
    for (int64_t column = 0; column < width; column++) {
        int32_t bits;
        __builtin_memcpy(&bits, &row[column], sizeof bits);
        bits &= kept_bits;
        peak.bits = bits > peak.bits ? bits : peak.bits;
    }
    return peak.value;
}

static void round_row(const float *row, int64_t width, float factor, int zero, uint8_t *bytes) {
    for (int64_t column = 0; column < width; column += LANES) {
        __m256 scaled = _mm256_fmadd_ps(
            _mm256_loadu_ps(&row[column]), _mm256_set1_ps(factor), _mm256_set1_ps(zero));
        __m128i words = round_to_words(scaled);
        _mm_storel_epi64((__m128i *)&bytes[column], _mm_packus_epi16(words, words));
    }
}

// rows [rows, width], zero [] -> bytes [rows, width], peaks [rows, 1]
// With a zero point of 0, negative values are clamped to it, which is a ReLU.
static void compute(Call *call, const Tensor *inputs) {
    const int64_t count = inputs[0].shape[0], width = inputs[0].shape[1];
    const float *rows = inputs[0].data;
    const int zero = *(const uint8_t *)inputs[1].data;
    uint8_t *bytes = new_matrix(call, 0, count, width);
    float *peaks = new_matrix(call, 1, count, 1);
    if (!bytes || !peaks) return;

    for (int64_t row = 0; row < count; row++, rows += width, bytes += width) {
        peaks[row] = peak_of(rows, width, zero == 0);
        round_row(rows, width, peaks[row] > 0 ? (255 - zero) / peaks[row] : 0, zero, bytes);
    }
}

const Operator quantise_rows = {"QuantiseRows", {FLOAT32, UINT8}, {UINT8, FLOAT32}, compute};
