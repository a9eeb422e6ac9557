// A decoder step's attention over a cache of int8 or float16: one query for each row and head.
//
// With a single query there is no matrix product to hand to a library, only a few dozen dot
// products, and the time goes into fetching the cache. So a position's heads lie side by side, and
// all that a row reads is one stretch of keys and one of values.
#include "operator.h"

enum { TASK_ROWS = 8, MIXED = 4 };  // MIXED vectors of the context are summed at once

typedef struct {
    const float *projected, *bias;
    char *keys, *values;
    const int32_t *entries, *last;
    float *context;
    float scale;
    int64_t rows, heads, capacity, width, bias_width;
    int appends, item_bytes;
} Job;

// `size` and `item_bytes` are constants wherever it matters, so that these loops unroll.
INLINE Floats load_cached(const char *cache, int64_t index, int item_bytes) {
    return item_bytes == 1 ? load_int8(&cache[index]) : load_float16(&cache[2 * index]);
}

INLINE void append(const float *vector, char *cache, int64_t start, int64_t width, int item_bytes) {
    for (int64_t at = 0; at < width; at += LANES) {
        char *place = &cache[(start + at) * item_bytes];
        item_bytes == 1 ? store_int8(place, nearest(load(&vector[at])), 0)
                        : store_float16(place, load(&vector[at]));
    }
}

// The next row's stretch, which is asked for a little at each position of this row's heads.
typedef struct {
    const char *next, *end;
} Stretch;

INLINE void fetch_more(Stretch *stretch, int64_t bytes) {
    for (int64_t at = 0; at < bytes && stretch->next < stretch->end; at += 64, stretch->next += 64)
        __builtin_prefetch(stretch->next, 0, 2);
}

// A vector of positions from `first` on.
INLINE Floats score_keys(const float *query, const char *keys, int64_t first, int64_t last,
                         int64_t width, int64_t size, int item_bytes, Stretch *ahead) {
    Floats sums[LANES];
    const int count = smaller(LANES, last + 1 - first);
    for (int n = count; n < LANES; n++) sums[n] = (Floats){0};
    for (int n = 0; n < count; n++) {
        fetch_more(ahead, size * item_bytes);
        Floats sum = load(query) * load_cached(keys, (first + n) * width, item_bytes);
        _Pragma("GCC unroll 4") for (int64_t at = LANES; at < size; at += LANES)
            sum += load(&query[at]) * load_cached(keys, (first + n) * width + at, item_bytes);
        sums[n] = sum;
    }
    return sum_of_each(sums);
}

INLINE void mix_values(const float *weights, float total, const char *values, int64_t last,
                       int64_t width, int64_t size, int item_bytes, Stretch *ahead, float *context) {
    for (int64_t left = 0; left < size; left += MIXED * LANES) {
        const int vectors = smaller(MIXED, (size - left) / LANES);
        Floats sums[MIXED] = {0};
        for (int64_t position = 0; position <= last; position++) {
            fetch_more(ahead, vectors * LANES * item_bytes);
            UNROLLED for (int n = 0; n < MIXED; n++)
                if (n < vectors)
                    sums[n] += weights[position] *
                               load_cached(values, position * width + left + n * LANES, item_bytes);
        }
        UNROLLED for (int n = 0; n < MIXED; n++)
            if (n < vectors) store(&context[left + n * LANES], sums[n] * (1 / total));
    }
}

INLINE Stretch stretch_of(const Job *job, const char *cache, int64_t row) {
    const int64_t entry = job->entries[smaller(row, job->rows - 1)];
    const char *start = &cache[entry * job->capacity * job->width * job->item_bytes];
    return (Stretch){start, start + (job->last[entry] + 1) * job->width * job->item_bytes};
}

INLINE void attend_heads(const Job job, int64_t row, int64_t size, int item_bytes) {
    const int64_t last = job.last[job.entries[row]], width = job.width;
    const float *queries = &job.projected[row * (job.appends ? 3 : 1) * width];
    char *keys = (char *)stretch_of(&job, job.keys, row).next;
    char *values = (char *)stretch_of(&job, job.values, row).next;
    Stretch next_keys = stretch_of(&job, job.keys, row + 1);
    Stretch next_values = stretch_of(&job, job.values, row + 1);
    if (next_keys.next == keys) next_keys = next_values = (Stretch){0};  // a sentence's next beam
    if (job.appends) {
        append(queries + width, keys, last * width, width, item_bytes);
        append(queries + 2 * width, values, last * width, width, item_bytes);
    }

    float scores[job.capacity + LANES];
    for (int64_t head = 0, at = 0; head < job.heads; head++, at += size) {
        const int64_t bias = (last * job.heads + head) * job.bias_width;
        for (int64_t first = 0; first <= last; first += LANES) {
            Floats score = job.scale * score_keys(&queries[at], &keys[at * item_bytes], first, last,
                                                  width, size, item_bytes, &next_keys);
            if (job.bias) score += load(&job.bias[bias + first]);
            store(&scores[first], first_lanes(score, last + 1 - first));
        }
        const float total = weigh(scores, last + 1);
        mix_values(scores, total, &values[at * item_bytes], last, width, size, item_bytes,
                   &next_values, &job.context[row * width + at]);
    }
}

// The commonest heads are named, so that the compiler keeps a whole one in registers.
static void attend_rows(void *shared, size_t task) {
    const Job *job = shared;
    const int64_t size = job->width / job->heads;
    for (int64_t row = task * TASK_ROWS; row < smaller((task + 1) * TASK_ROWS, job->rows); row++) {
        if (job->item_bytes == 1 && size == 64) attend_heads(*job, row, 64, 1);
        else if (job->item_bytes == 1) attend_heads(*job, row, size, 1);
        else if (size == 32) attend_heads(*job, row, 32, 2);
        else if (size == 48) attend_heads(*job, row, 48, 2);
        else attend_heads(*job, row, size, 2);
    }
}

// projected [rows, width]: queries; or [rows, 3 * width], with a key and a value to append
// keys, values [entries, 1, capacity, width], which must be bound to outputs 1 and 2 as well
// entries [rows]: the entry that each row reads. No two append to one.
// last [entries]: up to where each is read
// heads [], scale [], bias [query position, heads, key position], in whole vectors, or empty
// -> context [rows, width]
static void compute(Call *call, void *const *inputs, int item_bytes) {
    const Shape projected = input_shape(call, 0), cache = input_shape(call, 1);
    const Shape bias = input_shape(call, 7);
    Job job = {
        .projected = inputs[0],
        .keys = new_output(call, 1, 4, cache.of),
        .values = new_output(call, 2, 4, cache.of),
        .entries = inputs[3],
        .last = inputs[4],
        .heads = *(const int32_t *)inputs[5],
        .scale = *(const float *)inputs[6],
        .bias = bias.of[0] ? inputs[7] : NULL,
        .bias_width = bias.of[2],
        .rows = projected.of[0],
        .capacity = cache.of[2],
        .width = cache.of[3],
        .appends = projected.of[1] > cache.of[3],
        .item_bytes = item_bytes,
    };
    if (job.keys != inputs[1] || job.values != inputs[2])
        fail(call, "the cache is not bound in place");
    for (int64_t row = 0; row < job.rows; row++) {
        const uint32_t entry = job.entries[row];
        if (entry >= cache.of[0] || (uint32_t)job.last[entry] >= job.capacity)
            fail(call, "a row lies outside the cache");
    }
    job.context = new_matrix(call, 0, job.rows, job.width);
    in_parallel(call, attend_rows, &job, parts(job.rows, TASK_ROWS));
}

static void compute_int8(Call *call, void *const *inputs) { compute(call, inputs, 1); }
static void compute_float16(Call *call, void *const *inputs) { compute(call, inputs, 2); }

const Operator attend_int8 = {
    "AttendInt8", {FLOAT32, INT8, INT8, INT32, INT32, INT32, FLOAT32, FLOAT32},
    {FLOAT32, INT8, INT8}, compute_int8};
const Operator attend_float16 = {
    "AttendFloat16", {FLOAT32, FLOAT16, FLOAT16, INT32, INT32, INT32, FLOAT32, FLOAT32},
    {FLOAT32, FLOAT16, FLOAT16}, compute_float16};
