// A decoder step's attention over a cache of int8 or float16: one query for each row and head.
//
// With a single query there is no matrix product to hand to a library, only a few dozen dot
// products, and a general operator spends longer in setting them up than in computing them.
#include "operator.h"

enum { TASK_ROWS = 4, MIXED = 4 };  // MIXED vectors of the context are summed at once

typedef struct {
    const float *projected, *bias;
    char *keys, *values;
    const int32_t *entries, *last;
    float *context;
    float scale;
    int64_t rows, heads, capacity, size, bias_width;
    int appends, item_bytes;
} Job;

// `size` and `item_bytes` are constants wherever it matters, so that these loops unroll.
INLINE Floats load_cached(const char *cache, int64_t index, int item_bytes) {
    return item_bytes == 1 ? load_int8(&cache[index]) : load_float16(&cache[2 * index]);
}

INLINE void append(const float *vector, char *cache, int64_t start, int64_t size, int item_bytes) {
    for (int64_t at = 0; at < size; at += LANES) {
        char *place = &cache[(start + at) * item_bytes];
        item_bytes == 1 ? store_int8(place, nearest(load(&vector[at])), 0)
                        : store_float16(place, load(&vector[at]));
    }
}

// A vector of positions from `first` on. Past the end, the last one is read again.
INLINE Floats score_keys(const float *query, const char *keys, int64_t first, int64_t last,
                         int64_t size, int item_bytes) {
    Floats sums[LANES];
    UNROLLED for (int n = 0; n < LANES; n++) {
        const int64_t key = smaller(first + n, last) * size;
        sums[n] = load(query) * load_cached(keys, key, item_bytes);
        for (int64_t at = LANES; at < size; at += LANES)
            sums[n] += load(&query[at]) * load_cached(keys, key + at, item_bytes);
    }
    return sum_of_each(sums);
}

INLINE void mix_values(const float *weights, float total, const char *values, int64_t last,
                       int64_t size, int item_bytes, float *context) {
    for (int64_t left = 0; left < size; left += MIXED * LANES) {
        const int vectors = smaller(MIXED, (size - left) / LANES);
        Floats sums[MIXED] = {0};
        for (int64_t position = 0; position <= last; position++)
            UNROLLED for (int n = 0; n < MIXED; n++)
                if (n < vectors)
                    sums[n] += weights[position] *
                               load_cached(values, position * size + left + n * LANES, item_bytes);
        UNROLLED for (int n = 0; n < MIXED; n++)
            if (n < vectors) store(&context[left + n * LANES], sums[n] * (1 / total));
    }
}

INLINE int64_t head_start(const Job *job, int64_t row, int64_t head) {
    return (job->entries[row] * job->heads + head) * job->capacity * job->size * job->item_bytes;
}

// Heads lie far apart and are short, so the processor cannot guess what comes next.
INLINE void prefetch_head_after(const Job *job, int64_t row, int64_t head) {
    if (++head == job->heads) head = 0, row = smaller(row + 1, job->rows - 1);
    const int64_t start = head_start(job, row, head);
    const int64_t bytes = (job->last[job->entries[row]] + 1) * job->size * job->item_bytes;
    for (int64_t at = 0; at < bytes; at += 64) {
        __builtin_prefetch(&job->keys[start + at]);
        __builtin_prefetch(&job->values[start + at]);
    }
}

INLINE void attend_heads(const Job job, int64_t row, int64_t size, int item_bytes) {
    const int64_t last = job.last[job.entries[row]], width = job.heads * size;
    float scores[job.capacity + LANES];

    for (int64_t head = 0; head < job.heads; head++) {
        prefetch_head_after(&job, row, head);
        const float *query = &job.projected[row * (job.appends ? 3 : 1) * width + head * size];
        char *keys = &job.keys[head_start(&job, row, head)];
        char *values = &job.values[head_start(&job, row, head)];
        if (job.appends) {
            append(query + width, keys, last * size, size, item_bytes);
            append(query + 2 * width, values, last * size, size, item_bytes);
        }
        for (int64_t first = 0; first <= last; first += LANES) {
            Floats score = score_keys(query, keys, first, last, size, item_bytes) * job.scale;
            if (job.bias) score += load(&job.bias[(last * job.heads + head) * job.bias_width + first]);
            store(&scores[first], first_lanes(score, last + 1 - first));
        }
        const float total = weigh(scores, last + 1);
        float *context = &job.context[row * width + head * size];
        mix_values(scores, total, values, last, size, item_bytes, context);
    }
}

// The published models' heads are named, so that the compiler keeps a whole one in registers.
static void attend_rows(void *shared, size_t task) {
    const Job *job = shared;
    for (int64_t row = task * TASK_ROWS; row < smaller((task + 1) * TASK_ROWS, job->rows); row++) {
        if (job->item_bytes == 1 && job->size == 64) attend_heads(*job, row, 64, 1);
        else if (job->item_bytes == 1) attend_heads(*job, row, job->size, 1);
        else if (job->size == 32) attend_heads(*job, row, 32, 2);
        else if (job->size == 48) attend_heads(*job, row, 48, 2);
        else attend_heads(*job, row, job->size, 2);
    }
}

// projected [rows, width]: queries; or [rows, 3 * width], with a key and a value to append
// keys, values [entries, heads, capacity, size], which must be bound to outputs 1 and 2 as well
// entries [rows]: the entry that each row reads. No two append to one.
// last [entries]: up to where each is read
// scale [], bias [query position, heads, key position], in whole vectors, or empty
// -> context [rows, width]
static void compute(Call *call, void *const *inputs, int item_bytes) {
    const Shape projected = input_shape(call, 0), cache = input_shape(call, 1);
    const Shape bias = input_shape(call, 6);
    Job job = {
        .projected = inputs[0],
        .keys = new_output(call, 1, 4, cache.of),
        .values = new_output(call, 2, 4, cache.of),
        .entries = inputs[3],
        .last = inputs[4],
        .scale = *(const float *)inputs[5],
        .bias = bias.of[0] ? inputs[6] : NULL,
        .bias_width = bias.of[2],
        .rows = projected.of[0],
        .heads = cache.of[1],
        .capacity = cache.of[2],
        .size = cache.of[3],
        .appends = projected.of[1] > cache.of[1] * cache.of[3],
        .item_bytes = item_bytes,
    };
    if (job.keys != inputs[1] || job.values != inputs[2])
        fail(call, "the cache is not bound in place");
    for (int64_t row = 0; row < job.rows; row++) {
        const uint32_t entry = job.entries[row];
        if (entry >= cache.of[0] || (uint32_t)job.last[entry] >= job.capacity)
            fail(call, "a row lies outside the cache");
    }
    job.context = new_matrix(call, 0, job.rows, job.heads * job.size);
    in_parallel(call, attend_rows, &job, parts(job.rows, TASK_ROWS));
}

static void compute_int8(Call *call, void *const *inputs) { compute(call, inputs, 1); }
static void compute_float16(Call *call, void *const *inputs) { compute(call, inputs, 2); }

const Operator attend_int8 = {
    "AttendInt8", {FLOAT32, INT8, INT8, INT32, INT32, FLOAT32, FLOAT32}, {FLOAT32, INT8, INT8},
    compute_int8};
const Operator attend_float16 = {
    "AttendFloat16", {FLOAT32, FLOAT16, FLOAT16, INT32, INT32, FLOAT32, FLOAT32},
    {FLOAT32, FLOAT16, FLOAT16}, compute_float16};
