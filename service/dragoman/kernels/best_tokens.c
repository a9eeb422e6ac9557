// A row's best next tokens with their log-probabilities, from its logits or from its shortlist.
#include "heap.h"
#include "quantise.h"

typedef struct {
    float *log_probs;
    int64_t *tokens;
    int64_t count;
} Best;

INLINE Best new_best(Call *call, int64_t rows, const void *count_input) {
    const int64_t count = *(const int64_t *)count_input;
    if (count < 1) fail(call, "at least one token must be asked for");
    return (Best){new_matrix(call, 0, rows, count), new_matrix(call, 1, rows, count), count};
}

INLINE Floats load_logits(const float *logits, int64_t at, int64_t columns) {
    if (at + LANES <= columns) return load(&logits[at]);
    Floats last = every_lane(MINUS_INFINITY);
    __builtin_memcpy(&last, &logits[at], 4 * (columns - at));
    return last;
}

// Log-softmax and top-k in two passes. If there are too few columns, the rest have no probability.
static void write_best(Best best, int64_t row, const float *logits, int64_t columns) {
    Pick heap[best.count];
    empty_heap(heap, best.count);
    for (int64_t at = 0; at < columns; at += LANES)
        offer(heap, best.count, load_logits(logits, at, columns), at);
    sort_best_first(heap, best.count);

    Floats total = {0};
    for (int64_t at = 0; at < columns; at += LANES)
        total += exponential(load_logits(logits, at, columns) - heap->score);
    const float log_total = __builtin_logf(sum_of_lanes(total));
    for (int64_t place = 0; place < best.count; place++) {
        best.log_probs[row * best.count + place] = heap[place].score - heap->score - log_total;
        best.tokens[row * best.count + place] = heap[place].column;
    }
}

typedef struct {
    const float *logits;
    int64_t columns;
    Best best;
} Ranking;

static void rank_row(void *shared, size_t row) {
    const Ranking *job = shared;
    write_best(job->best, row, &job->logits[row * job->columns], job->columns);
}

// logits [rows, columns], count [1] -> log-probabilities and columns [rows, count], best first
static void compute_best(Call *call, void *const *inputs) {
    const Shape shape = input_shape(call, 0);
    Ranking job = {inputs[0], shape.of[1], new_best(call, shape.of[0], inputs[1])};
    in_parallel(call, rank_row, &job, shape.of[0]);
}

typedef struct {
    const float *states, *bias;
    const int8_t *table;
    const uint16_t *lists;
    const int32_t *entries, *lengths;
    float step;
    int64_t width, capacity;
    Best best;
} Shortlisting;

// The table's rows are scattered, so they are asked for well ahead.
enum { AHEAD = 24 };

// A lane's sum is far below 2^24, and so is exact as a float. So is any likely total.
INLINE void score_listed(const Shortlisting *job, const uint8_t *bytes, float step,
                         const uint16_t *list, int64_t length, int64_t width, float *logits) {
    Ints offset = {0};  // what the instruction set's WEIGHT_BIAS adds
    for (int64_t at = 0; at < width; at += 4 * LANES)
        offset = add_signed_products(offset, load_ints(&bytes[at]), (Ints){0});

    for (int64_t first = 0; first < length; first += LANES) {
        Floats sums[LANES];
        float bias[LANES];
        UNROLLED for (int n = 0; n < LANES; n++) {
            const int64_t token = list[smaller(first + n, length - 1)];
            const int64_t later = list[smaller(first + n + AHEAD, length - 1)];
            Ints sum = -offset;
            for (int64_t at = 0; at < width; at += 4 * LANES) {
                if (at % 64 == 0) __builtin_prefetch(&job->table[later * width + at]);
                const Ints weights = load_ints(&job->table[token * width + at]);
                sum = add_signed_products(sum, load_ints(&bytes[at]), weights);
            }
            sums[n] = to_floats(sum);
            bias[n] = job->bias[token];
        }
        store(&logits[first], sum_of_each(sums) * (step * job->step) + load(bias));
    }
}

static void shortlist_row(void *shared, size_t row) {
    const Shortlisting *job = shared;
    const int64_t entry = job->entries[row], length = job->lengths[entry], width = job->width;
    const uint16_t *list = &job->lists[entry * job->capacity];
    uint8_t bytes[width] __attribute__((aligned(64)));
    float logits[whole_vectors(length)];

    const float step = quantise_row(&job->states[row * width], width, 128, 128, bytes);
    width == 256 ? score_listed(job, bytes, step, list, length, 256, logits)
                 : score_listed(job, bytes, step, list, length, width, logits);
    write_best(job->best, row, logits, length);
    int64_t *tokens = &job->best.tokens[row * job->best.count];
    for (int64_t place = 0; place < job->best.count; place++) tokens[place] = list[tokens[place]];
}

// states [rows, width], count [1]; the width is a multiple of 64
// table [vocabulary, width], step [1] and bias [vocabulary]: the output projection
// lists [entries, capacity], lengths [entries]: the tokens that each sentence allows
// entries [rows] -> log-probabilities and tokens [rows, count], best first
static void compute_shortlisted(Call *call, void *const *inputs) {
    const Shape states = input_shape(call, 0), lists = input_shape(call, 5);
    Shortlisting job = {
        .states = inputs[0],
        .table = inputs[2],
        .step = *(const float *)inputs[3],
        .bias = inputs[4],
        .lists = inputs[5],
        .lengths = inputs[6],
        .entries = inputs[7],
        .width = states.of[1],
        .capacity = lists.of[1],
    };
    for (int64_t row = 0; row < states.of[0]; row++) {
        const uint32_t entry = job.entries[row];
        if (entry >= lists.of[0] || (uint32_t)(job.lengths[entry] - 1) >= job.capacity)
            fail(call, "a row has no shortlist");
    }
    job.best = new_best(call, states.of[0], inputs[1]);
    in_parallel(call, shortlist_row, &job, states.of[0]);
}

const Operator best_tokens = {"BestTokens", {FLOAT32, INT64}, {FLOAT32, INT64}, compute_best};
const Operator best_of_shortlist = {
    "BestOfShortlist", {FLOAT32, INT64, INT8, FLOAT32, FLOAT32, UINT16, INT32, INT32},
    {FLOAT32, INT64}, compute_shortlisted};
