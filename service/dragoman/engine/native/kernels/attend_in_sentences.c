// The encoder's self-attention, over sentences that lie end to end with no padding.
//
// Each lane is one query, so the softmax needs no sum across lanes, and no key is padding.
#include "operator.h"

enum { TOGETHER = LANES < 8 ? LANES : 8 };  // sums in flight, which hide the multiplier's latency

typedef struct {
    const float *projected, *bias;
    const int32_t *starts;
    float *context;
    float scale;
    int64_t heads, size, longest;
} Job;

// One head of one sentence. Its tokens' vectors lie `stride` apart.
typedef struct {
    const float *queries, *keys;
    int64_t length, size, stride;
} Head;

// A vector of queries from `first` on, channel by channel. Past the end, the last is read again.
INLINE void load_queries(Head head, int64_t first, float scale, Floats *channels) {
    for (int64_t at = 0; at < head.size; at += LANES) {
        Floats square[LANES];
        UNROLLED for (int n = 0; n < LANES; n++)
            square[n] = load(&head.queries[smaller(first + n, head.length - 1) * head.stride + at]);
        transpose(square);
        UNROLLED for (int n = 0; n < LANES; n++) channels[at + n] = square[n] * scale;
    }
}

INLINE void score_keys(Head head, const Floats *channels, Floats *scores) {
    for (int64_t first = 0; first < head.length; first += TOGETHER) {
        const float *keys[TOGETHER];
        Floats sums[TOGETHER] = {0};
        UNROLLED for (int n = 0; n < TOGETHER; n++)
            keys[n] = &head.keys[smaller(first + n, head.length - 1) * head.stride];
        for (int64_t at = 0; at < head.size; at += 4)
            UNROLLED for (int k = 0; k < 4; k++)
                UNROLLED for (int n = 0; n < TOGETHER; n++)
                    sums[n] += keys[n][at + k] * channels[at + k];
        UNROLLED for (int n = 0; n < TOGETHER; n++) scores[first + n] = sums[n];
    }
}

// Softmax in each lane, in place but for the division: returns one over the sums.
INLINE Floats weigh_lanes(Floats *scores, int64_t count) {
    Floats largest = scores[0], total = {0};
    for (int64_t key = 1; key < count; key++) largest = larger(largest, scores[key]);
    for (int64_t key = 0; key < count; key++) total += scores[key] = exponential(scores[key] - largest);
    return 1 / total;
}

static void attend_head(void *shared, size_t task) {
    const Job job = *(const Job *)shared;
    const int64_t sentence = task / job.heads, number = task % job.heads, size = job.size;
    const int64_t start = job.starts[sentence], length = job.starts[sentence + 1] - start;
    const int64_t width = job.heads * size, vectors = size / LANES;
    const float *projected = &job.projected[start * 3 * width + number * size];
    const Head head = {projected, projected + width, length, size, 3 * width};
    Floats channels[size], scores[length + TOGETHER], values[vectors * length];

    for (int64_t token = 0; token < length; token++)
        for (int64_t n = 0; n < vectors; n++)
            values[n * length + token] = load(&projected[(3 * token + 2) * width + n * LANES]);

    for (int64_t first = 0; first < length; first += LANES) {
        load_queries(head, first, job.scale, channels);
        score_keys(head, channels, scores);
        for (int64_t key = 0; job.bias && key < length; key++)
            scores[key] += load(&job.bias[(key * job.heads + number) * job.longest + first]);
        float shares[LANES];
        store(shares, weigh_lanes(scores, length));

        for (int64_t lane = 0; lane < smaller(LANES, length - first); lane += TOGETHER)
            for (int64_t vector = 0; vector < vectors; vector++) {
                const float *weights = (const float *)scores + lane;
                Floats sums[TOGETHER] = {0};
                for (int64_t key = 0; key < length; key++, weights += LANES)
                    UNROLLED for (int n = 0; n < TOGETHER; n++)
                        sums[n] += weights[n] * values[vector * length + key];
                float *context = &job.context[(start + first + lane) * width + number * size];
                UNROLLED for (int n = 0; n < TOGETHER; n++)
                    if (first + lane + n < length)
                        store(&context[n * width + vector * LANES], sums[n] * shares[lane + n]);
            }
    }
}

// projected [tokens, 3 * heads * size]: queries, keys and values
// starts [sentences + 1], heads [], scale []
// bias [key position, heads, query position], in whole vectors, or empty
// -> context [tokens, heads * size]
void attend_in_sentences(Call *call, void *const *inputs) {
    const Shape projected = input_shape(call, 0), bias = input_shape(call, 4);
    const int64_t sentences = input_shape(call, 1).of[0] - 1, heads = integer(inputs[2]);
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
