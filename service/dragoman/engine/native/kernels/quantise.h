// Rounds a row of floats to bytes, on a scale of the row's own. So no row affects another.
#pragma once

#include "operator.h"

// The bits of non-negative floats sort as the floats do, so this compares integers. Without its
// sign, a NaN sorts last and spoils its row, as it should. With it, negative values never win.
INLINE float peak_of(const float *row, int64_t width, int positive_only) {
    const int32_t kept_bits = positive_only ? ~0 : INT32_MAX;
    Ints peaks = {0};
    for (int64_t at = 0; at < width; at += LANES)
        peaks = larger_ints(peaks, load_ints(&row[at]) & kept_bits);
    union { int32_t bits; float value; } peak = {0};
    for (int lane = 0; lane < LANES; lane++)
        peak.bits = peaks[lane] > peak.bits ? peaks[lane] : peak.bits;
    return peak.value;
}

enum { ZERO = 128 };

// Writes each value as ZERO plus up to ±127 steps, less `bias`, and returns the size of a step.
INLINE float quantise_row(const float *row, int64_t width, int bias, uint8_t *bytes) {
    const float peak = peak_of(row, width, 0), factor = peak > 1e-30f ? 127 / peak : 0;
    for (int64_t at = 0; at < width; at += LANES)
        store_int8(&bytes[at], nearest(load(&row[at]) * factor), ZERO - bias);
    return peak / 127;
}

// Writes each value's positive part as up to 255 steps, less BYTE_BIAS, and returns a step's size.
INLINE float quantise_positive(const float *row, int64_t width, uint8_t *bytes) {
    const float peak = peak_of(row, width, 1), factor = peak > 1e-30f ? 255 / peak : 0;
    for (int64_t at = 0; at < width; at += LANES) {
        const Floats scaled = larger(load(&row[at]) * factor, (Floats){0});
        store_int8(&bytes[at], nearest(scaled) - 128, 128 - BYTE_BIAS);
    }
    return peak / 255;
}
