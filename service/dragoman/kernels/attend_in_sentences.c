// The encoder's self-attention, over sentences that lie end to end with no padding.
#include "operator.h"

enum { QUERIES = 8 };  // worked on together, so that each key and value is loaded once for all

typedef struct {
    const float *projected, *bias;
    const int32_t *starts;
    float *context;
    float scale;
    int64_t heads, size, longest;
} Job;

// Against keys that are transposed, [size, padded], so that each lane is one key.
INLINE void score_keys(const float *const queries[QUERIES], const float *keys, int64_t size,
                       int64_t padded, float *scores) {
    for (int64_t key = 0; key < padded; key += LANES) {
        Floats sums[QUERIES] = {0};
        for (int64_t at = 0; at < size; at++)
            UNROLLED for (int n = 0; n < QUERIES; n++)
                sums[n] += queries[n][at] * load(&keys[at * padded + key]);
        UNROLLED for (int n = 0; n < QUERIES; n++) store(&scores[n * padded + key], sums[n]);
    }
}

static void attend_head(void *shared, size_t task) {
    const Job job = *(const Job *)shared;
    const int64_t sentence = task / job.heads, head = task % job.heads, size = job.size;
    const int64_t start = job.starts[sentence], length = job.starts[sentence + 1] - start;
    const int64_t width = job.heads * size, padded = whole_vectors(length);
    const float *projected = &job.projected[start * 3 * width + head * size];
    float keys[size * padded] __attribute__((aligned(64)));
    float values[length * size] __attribute__((aligned(64)));
    float scores[QUERIES * padded] __attribute__((aligned(64)));

    for (int64_t at = 0; at < size; at++) store(&keys[(at + 1) * padded - LANES], (Floats){0});
    for (int64_t token = 0; token < length; token++) {
        const float *key = &projected[(3 * token + 1) * width];
        UNROLLED for (int64_t at = 0; at < size; at++) keys[at * padded + token] = key[at];
        for (int64_t at = 0; at < size; at += LANES)
            store(&values[token * size + at], load(&key[width + at]));
    }

    for (int64_t first = 0; first < length; first += QUERIES) {
        const int64_t count = smaller(QUERIES, length - first);
        const float *queries[QUERIES];  // past the end, the last one is read again
        for (int n = 0; n < QUERIES; n++)
            queries[n] = &projected[smaller(first + n, length - 1) * 3 * width];
        score_keys(queries, keys, size, padded, scores);

        float shares[QUERIES];
        for (int n = 0; n < count; n++) {
            float *own = &scores[n * padded];
            const int64_t bias = ((first + n) * job.heads + head) * job.longest;
            for (int64_t key = 0; key < padded; key += LANES) {
                Floats score = load(&own[key]) * job.scale;
                if (job.bias) score += load(&job.bias[bias + key]);
                store(&own[key], first_lanes(score, length - key));
            }
            shares[n] = 1 / weigh(own, length);
        }

        for (int64_t at = 0; at < size; at += LANES) {
            Floats sums[QUERIES] = {0};
            for (int64_t token = 0; token < length; token++)
                UNROLLED for (int n = 0; n < QUERIES; n++)
                    sums[n] += scores[n * padded + token] * load(&values[token * size + at]);
            float *context = &job.context[(start + first) * width + head * size + at];
            UNROLLED for (int n = 0; n < QUERIES; n++)
                if (n < count) store(&context[n * width], sums[n] * shares[n]);
        }
    }
}

// projected [tokens, 3 * heads * size]: queries, keys and values
// starts [sentences + 1], heads [], scale []
// bias [query position, heads, key position], in whole vectors, or empty
// -> context [tokens, heads * size]
static void compute(Call *call, void *const *inputs) {
    const Shape projected = input_shape(call, 0), bias = input_shape(call, 4);
    const int64_t sentences = input_shape(call, 1).of[0] - 1, heads = *(const int32_t *)inputs[2];
    Job job = {
        .projected = inputs[0],
        .starts = inputs[1],
        .scale = *(const float *)inputs[3],
        .bias = bias.of[0] ? inputs[4] : NULL,
        .heads = heads,
        .size = projected.of[1] / 3 / heads,
        .longest = bias.of[2],
    };
    for (int64_t n = 0; n < sentences; n++) {
        const int64_t start = job.starts[n], stop = job.starts[n + 1];
        const int too_long = job.bias && stop - start > bias.of[0];
        if (start < 0 || stop <= start || stop > projected.of[0] || too_long)
            fail(call, "a sentence lies outside the tokens");
    }
    job.context = new_matrix(call, 0, projected.of[0], heads * job.size);
    in_parallel(call, attend_head, &job, sentences * heads);
}

const Operator attend_in_sentences = {
    "AttendInSentences", {FLOAT32, INT32, INT32, FLOAT32, FLOAT32}, {FLOAT32}, compute};
