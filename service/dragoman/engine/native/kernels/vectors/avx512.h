// The primitives of vectors.h on AVX-512 with VNNI.
#include <immintrin.h>

enum { TILE_ROWS = 6, TILE_VECTORS = 4, BYTE_BIAS = 0, WEIGHT_BIAS = 128, DENSE_PERCENT = 12 };

INLINE Floats larger(Floats a, Floats b) { return _mm512_max_ps(a, b); }
INLINE Ints larger_ints(Ints a, Ints b) { return (Ints)_mm512_max_epi32((__m512i)a, (__m512i)b); }
INLINE Ints nearest(Floats x) { return (Ints)_mm512_cvtps_epi32(x); }
INLINE unsigned lanes_above(Floats x, float limit) {
    return _mm512_cmp_ps_mask(x, every_lane(limit), _CMP_GT_OQ);
}

static const Ints EVEN = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
INLINE Floats even_lanes(Floats a, Floats b) { return _mm512_permutex2var_ps(a, (__m512i)EVEN, b); }
INLINE Floats odd_lanes(Floats a, Floats b) {
    return _mm512_permutex2var_ps(a, (__m512i)(EVEN + 1), b);
}

INLINE void add_two_inputs(Words sums[2], Ints first, Ints second, const uint8_t levels[2]) {
    const __m512i both = _mm512_set1_epi16(levels[0] | levels[1] << 8);
    sums[0] += (Words)_mm512_maddubs_epi16(both, _mm512_unpacklo_epi8((__m512i)first, (__m512i)second));
    sums[1] += (Words)_mm512_maddubs_epi16(both, _mm512_unpackhi_epi8((__m512i)first, (__m512i)second));
    __asm__("" : "+v"(sums[0]), "+v"(sums[1]));  // or GCC adds them last, and runs out of registers
}

INLINE Floats load_int8(const void *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128(from)));
}
INLINE void store_int8(void *to, Ints x, uint8_t flip) {
    _mm_storeu_si128(to, _mm512_cvtsepi32_epi8((__m512i)x) ^ _mm_set1_epi8(flip));
}
INLINE Floats load_float16(const void *from) { return _mm512_cvtph_ps(_mm256_loadu_si256(from)); }
INLINE void store_float16(void *to, Floats x) {
    _mm256_storeu_si256(to, _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

// In assembly, because GCC copies the sum to another register around the intrinsic.
INLINE Ints add_products(Ints sum, Ints bytes, Ints weights) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(bytes), "v"(weights));
    return sum;
}
INLINE Ints add_signed_products(Ints sum, Ints bytes, Ints weights) {
    return add_products(sum, weights ^ (int32_t)0x80808080, bytes);
}
