// The primitives of vectors.h on Arm's NEON with the dot product, whose bytes are all signed.
#include <arm_neon.h>

enum { TILE_ROWS = 5, TILE_VECTORS = 4, BYTE_BIAS = 128, WEIGHT_BIAS = 0, DENSE_PERCENT = 20 };

INLINE Floats larger(Floats a, Floats b) { return vmaxq_f32(a, b); }
INLINE Ints larger_ints(Ints a, Ints b) { return vmaxq_s32(a, b); }
INLINE Ints nearest(Floats x) { return vcvtnq_s32_f32(x); }
INLINE unsigned lanes_above(Floats x, float limit) {
    return vaddvq_s32((x > limit) & (Ints){1, 2, 4, 8});
}

INLINE Floats even_lanes(Floats a, Floats b) { return vuzp1q_f32(a, b); }
INLINE Floats odd_lanes(Floats a, Floats b) { return vuzp2q_f32(a, b); }

INLINE void add_two_inputs(Words sums[2], Ints first, Ints second, const uint8_t levels[2]) {
    const int8x16_t weights[2] = {vreinterpretq_s8_s32(first), vreinterpretq_s8_s32(second)};
    UNROLLED for (int n = 0; n < 2; n++) {
        sums[0] = vmlaq_n_s16(sums[0], vmovl_s8(vget_low_s8(weights[n])), levels[n]);
        sums[1] = vmlaq_n_s16(sums[1], vmovl_high_s8(weights[n]), levels[n]);
    }
}

INLINE Floats load_int8(const void *from) {
    int32_t four;
    __builtin_memcpy(&four, from, sizeof four);
    return vcvtq_f32_s32(vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(four))))));
}
INLINE void store_int8(void *to, Ints x, uint8_t flip) {
    const int16x4_t words = vqmovn_s32(x);
    const int8x8_t bytes = veor_s8(vqmovn_s16(vcombine_s16(words, words)), vdup_n_s8(flip));
    __builtin_memcpy(to, &bytes, LANES);
}
INLINE Floats load_float16(const void *from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}
INLINE void store_float16(void *to, Floats x) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(x)));
}

INLINE Ints add_products(Ints sum, Ints bytes, Ints weights) {
    return vdotq_s32(sum, vreinterpretq_s8_s32(bytes), vreinterpretq_s8_s32(weights));
}
INLINE Ints add_signed_products(Ints sum, Ints bytes, Ints weights) {
    return add_products(sum, bytes, weights);
}
