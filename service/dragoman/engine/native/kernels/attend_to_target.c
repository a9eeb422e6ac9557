// The decoder's self-attention: one query for each row and head, over the row's own KV cache.
//
// With a single query there is no matrix product to hand to a library, only a few dozen dot
// products, and the time goes into fetching the cache. So a position's heads lie side by side, and
// all that a row reads is one stretch of keys and one of values.
#include "cached.h"

enum { TASK_ROWS = 8, MIXED = 4 };  // MIXED vectors of the context are summed at once

typedef struct {
    const float *projected, *bias;
    char *const *caches;
    const int32_t *positions;
    float *context;
    float scale;
    int64_t rows, layer, heads, capacity, width, bias_width;
    int item_bytes;
} Job;

INLINE void append(const float *vector, char *cache, int64_t start, int64_t width, int item_bytes) {
    for (int64_t at = 0; at < width; at += LANES)
        store_items(cache, start + at, load(&vector[at]), item_bytes);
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
        Floats sum = load(query) * load_items(keys, (first + n) * width, item_bytes);
        _Pragma("GCC unroll 4") for (int64_t at = LANES; at < size; at += LANES)
            sum += load(&query[at]) * load_items(keys, (first + n) * width + at, item_bytes);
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
                               load_items(values, position * width + left + n * LANES, item_bytes);
        }
        UNROLLED for (int n = 0; n < MIXED; n++)
            if (n < vectors) store(&context[left + n * LANES], sums[n] * (1 / total));
    }
}

// Plane 0 is the layer's keys, and plane 1 its values.
INLINE Stretch stretch_of(const Job *job, int plane, int64_t row) {
    row = smaller(row, job->rows - 1);
    const int64_t position_bytes = job->width * job->item_bytes;
    const char *start = &job->caches[row][(2 * job->layer + plane) * job->capacity * position_bytes];
    return (Stretch){start, start + (job->positions[row] + 1) * position_bytes};
}

// `size` and `item_bytes` are constants wherever it matters, so that the loops unroll.
INLINE void attend_heads(const Job job, int64_t row, int64_t size, int item_bytes) {
    const int64_t last = job.positions[row], width = job.width;
    const float *queries = &job.projected[row * 3 * width];
    char *keys = (char *)stretch_of(&job, 0, row).next;
    char *values = (char *)stretch_of(&job, 1, row).next;
    Stretch next_keys = stretch_of(&job, 0, row + 1), next_values = stretch_of(&job, 1, row + 1);
    append(queries + width, keys, last * width, width, item_bytes);
    append(queries + 2 * width, values, last * width, width, item_bytes);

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

// The commonest head is named, so that the compiler keeps a whole one in registers.
static void attend_rows(void *shared, size_t task) {
    const Job *job = shared;
    const int64_t size = job->width / job->heads;
    for (int64_t row = task * TASK_ROWS; row < smaller((task + 1) * TASK_ROWS, job->rows); row++) {
        if (job->item_bytes == 1 && size == 64) attend_heads(*job, row, 64, 1);
        else if (job->item_bytes == 1) attend_heads(*job, row, size, 1);
        else attend_heads(*job, row, size, 2);
    }
}

// projected [rows, 3 * width]: each row's query, and a key and a value to append
// caches [rows]: the address of each row's [layers, 2, capacity, width], which changes in place
// positions [rows], layer [], heads [], scale [], item bytes [], capacity []
// bias [query position, heads, key position], in whole vectors, or empty -> context [rows, width]
void attend_to_target(Call *call, void *const *inputs) {
    const Shape projected = input_shape(call, 0), bias = input_shape(call, 8);
    Job job = {
        .projected = inputs[0],
        .caches = inputs[1],
        .positions = inputs[2],
        .layer = integer(inputs[3]),
        .heads = integer(inputs[4]),
        .scale = *(const float *)inputs[5],
        .item_bytes = integer(inputs[6]),
        .capacity = integer(inputs[7]),
        .bias = bias.of[0] ? inputs[8] : NULL,
        .bias_width = bias.of[2],
        .rows = projected.of[0],
        .width = projected.of[1] / 3,
    };
    for (int64_t row = 0; row < job.rows; row++)
        if ((uint32_t)job.positions[row] >= job.capacity) fail(call, "a row lies outside the cache");
    job.context = new_matrix(call, 0, job.rows, job.width);
    in_parallel(call, attend_rows, &job, parts(job.rows, TASK_ROWS));
}
