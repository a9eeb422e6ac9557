// SIMDe, and the two intrinsics that it lacks, each made of two that are half as wide.
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define _mm512_cvtepi8_epi32(x)                                                 \
    _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_cvtepi8_epi32(x)),         \
                       _mm256_cvtepi8_epi32(_mm_srli_si128(x, 8)), 1)
#define _mm512_cvtps_ph(x, rounding)                                            \
    _mm256_set_m128i(_mm256_cvtps_ph(_mm512_extractf32x8_ps(x, 1), rounding),   \
                     _mm256_cvtps_ph(_mm512_castps512_ps256(x), rounding))
