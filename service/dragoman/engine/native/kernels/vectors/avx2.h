// The primitives of vectors.h on AVX2, with or without VNNI.
#include <immintrin.h>

INLINE Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
INLINE Ints larger_ints(Ints a, Ints b) { return (Ints)_mm256_max_epi32((__m256i)a, (__m256i)b); }
INLINE Ints nearest(Floats x) { return (Ints)_mm256_cvtps_epi32(x); }
INLINE unsigned lanes_above(Floats x, float limit) {
    return _mm256_movemask_ps(_mm256_cmp_ps(x, every_lane(limit), _CMP_GT_OQ));
}

INLINE Floats even_lanes(Floats a, Floats b) {
    return (Floats)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0x88), 0xD8);
}
INLINE Floats odd_lanes(Floats a, Floats b) {
    return (Floats)_mm256_permute4x64_pd((__m256d)_mm256_shuffle_ps(a, b, 0xDD), 0xD8);
}

INLINE void add_two_inputs(Words sums[2], Ints first, Ints second, const uint8_t levels[2]) {
    const __m256i both = _mm256_set1_epi16(levels[0] | levels[1] << 8);
    sums[0] += (Words)_mm256_maddubs_epi16(both, _mm256_unpacklo_epi8((__m256i)first, (__m256i)second));
    sums[1] += (Words)_mm256_maddubs_epi16(both, _mm256_unpackhi_epi8((__m256i)first, (__m256i)second));
    __asm__("" : "+v"(sums[0]), "+v"(sums[1]));  // or GCC adds them last, and runs out of registers
}

INLINE Floats load_int8(const void *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(from)));
}
INLINE void store_int8(void *to, Ints x, uint8_t flip) {
    __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)x),
                                    _mm256_extracti128_si256((__m256i)x, 1));
    _mm_storel_epi64(to, _mm_packs_epi16(words, words) ^ _mm_set1_epi8(flip));
}
INLINE Floats load_float16(const void *from) { return _mm256_cvtph_ps(_mm_loadu_si128(from)); }
INLINE void store_float16(void *to, Floats x) {
    _mm_storeu_si128(to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

// AVX-512 has the same instruction on 256 bits, so a CPU with either can run this part.
#if defined(__AVXVNNI__) || defined(__AVX512VNNI__)

enum { TILE_ROWS = 6, TILE_VECTORS = 2, BYTE_BIAS = 0, WEIGHT_BIAS = 128, DENSE_PERCENT = 20 };

INLINE Ints add_products(Ints sum, Ints bytes, Ints weights) {
#ifdef __AVXVNNI__
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(bytes), "x"(weights));
#else
    __asm__("vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(bytes), "x"(weights));
#endif
    return sum;
}
INLINE Ints add_signed_products(Ints sum, Ints bytes, Ints weights) {
    return add_products(sum, weights ^ (int32_t)0x80808080, bytes);
}

#else

#define NARROW_SUMS  // see tile.h
enum { TILE_ROWS = 4, TILE_VECTORS = 2, BYTE_BIAS = 0, WEIGHT_BIAS = 0, DENSE_PERCENT = 35 };

INLINE __m256i narrow_products(Ints bytes, Ints weights) {
    return _mm256_maddubs_epi16((__m256i)bytes, (__m256i)weights);
}
INLINE Ints add_widened(Ints sum, __m256i narrow) {
    sum += (Ints)_mm256_madd_epi16(narrow, _mm256_set1_epi16(1));
    __asm__("" : "+x"(sum));  // or GCC copies each sum on every turn
    return sum;
}

// With the weights' signs moved to the bytes, two products stay within 16 bits.
INLINE Ints add_signed_products(Ints sum, Ints bytes, Ints weights) {
    const Ints sizes = (Ints)_mm256_abs_epi8((__m256i)weights);
    const Ints signed_bytes = (Ints)_mm256_sign_epi8((__m256i)bytes, (__m256i)weights);
    return add_widened(sum, narrow_products(sizes, signed_bytes));
}

#endif
