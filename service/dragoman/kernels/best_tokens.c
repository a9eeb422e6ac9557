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

    const float largest = score_of(*heap);
    Floats total = {0};
    for (int64_t at = 0; at < columns; at += LANES)
        total += exponential(load_logits(logits, at, columns) - largest);
    const float log_total = __builtin_logf(sum_of_lanes(total));
    for (int64_t place = 0; place < best.count; place++) {
        best.log_probs[row * best.count + place] = score_of(heap[place]) - largest - log_total;
        best.tokens[row * best.count + place] = column_of(heap[place]);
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
    float step, *logits;
    int64_t rows, width, capacity, stride;
    Best best;
} Shortlisting;

// Sentences have many tokens in common. So a task's rows go through the table together, in sections
// that fit the second-level cache. A list's tokens are scattered, and are asked for well ahead.
enum { TASK_ROWS = 64, SECTION_BYTES = 1 << 18, AHEAD = 2 * LANES };

// Scores whole vectors of a row's list from `first` on, until a token reaches `limit`.
// A lane's sum is far below 2^24, and so is exact as a float. So is any likely total.
INLINE int64_t score_listed(const Shortlisting *job, int64_t row, const uint8_t *bytes, float step,
                            int64_t first, int64_t limit, int64_t width) {
    const uint16_t *list = &job->lists[job->entries[row] * job->capacity];
    const int64_t length = job->lengths[job->entries[row]];
    Ints offset = {0};  // what the instruction set's WEIGHT_BIAS adds
    for (int64_t at = 0; at < width; at += 4 * LANES)
        offset = add_signed_products(offset, load_ints(&bytes[at]), (Ints){0});

    for (; first < length && list[first] < limit; first += LANES) {
        Floats sums[LANES];
        float bias[LANES];
        for (int n = 0; n < LANES; n++) {
            const int64_t token = list[smaller(first + n, length - 1)];
            const int64_t later = list[smaller(first + n + AHEAD, length - 1)];
            Ints sum = -offset;
            UNROLLED for (int64_t at = 0; at < width; at += 4 * LANES) {
                if (at % 64 == 0) __builtin_prefetch(&job->table[later * width + at]);
                const Ints weights = load_ints(&job->table[token * width + at]);
                sum = add_signed_products(sum, load_ints(&bytes[at]), weights);
            }
            sums[n] = to_floats(sum);
            bias[n] = job->bias[token];
        }
        store(&job->logits[row * job->stride + first], sum_of_each(sums) * step + load(bias));
    }
    return first;
}

static void shortlist_rows(void *shared, size_t task) {
    const Shortlisting *job = shared;
    const int64_t top = task * TASK_ROWS, height = smaller(TASK_ROWS, job->rows - top);
    const int64_t width = job->width, section = SECTION_BYTES / width;
    uint8_t bytes[height][width] __attribute__((aligned(64)));
    float steps[TASK_ROWS];
    int64_t done[TASK_ROWS] = {0};
    for (int64_t n = 0; n < height; n++)
        steps[n] = quantise_row(&job->states[(top + n) * width], width, ZERO, bytes[n]) * job->step;

    for (int64_t limit = section, unfinished = 1; unfinished; limit += section) {
        unfinished = 0;
        for (int64_t n = 0, row = top; n < height; n++, row++) {
            done[n] = width == 256 ? score_listed(job, row, bytes[n], steps[n], done[n], limit, 256)
                                   : score_listed(job, row, bytes[n], steps[n], done[n], limit, width);
            unfinished |= done[n] < job->lengths[job->entries[row]];
        }
    }
    for (int64_t row = top; row < top + height; row++) {
        const int64_t entry = job->entries[row];
        write_best(job->best, row, &job->logits[row * job->stride], job->lengths[entry]);
        int64_t *tokens = &job->best.tokens[row * job->best.count];
        for (int64_t place = 0; place < job->best.count; place++)
            tokens[place] = job->lists[entry * job->capacity + tokens[place]];
    }
}

// states [rows, width], count [1]; the width is a multiple of 64
// table [vocabulary, width], step [1] and bias [vocabulary]: the output projection
// lists [entries, capacity], lengths [entries]: the tokens that each sentence allows, best in order
// entries [rows] -> log-probabilities and tokens [rows, count], best first, and work space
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
        .rows = states.of[0],
        .width = states.of[1],
        .capacity = lists.of[1],
    };
    for (int64_t row = 0; row < states.of[0]; row++) {
        const uint32_t entry = job.entries[row];
        if (entry >= lists.of[0] || (uint32_t)(job.lengths[entry] - 1) >= job.capacity)
            fail(call, "a row has no shortlist");
        else if (job.lengths[entry] > job.stride) job.stride = whole_vectors(job.lengths[entry]);
    }
    job.best = new_best(call, states.of[0], inputs[1]);
    job.logits = new_matrix(call, 2, job.rows, job.stride);
    in_parallel(call, shortlist_rows, &job, parts(job.rows, TASK_ROWS));
}

const Operator best_tokens = {"BestTokens", {FLOAT32, INT64}, {FLOAT32, INT64}, compute_best};
const Operator best_of_shortlist = {
    "BestOfShortlist", {FLOAT32, INT64, INT8, FLOAT32, FLOAT32, UINT16, INT32, INT32},
    {FLOAT32, INT64, FLOAT32}, compute_shortlisted};
