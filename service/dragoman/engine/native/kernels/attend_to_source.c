// Cross-attention: one query for each row and head, over the KV cache of the row's source sentence.
//
// A sentence's cache is one block of its own length, rounded up to whole vectors. For each layer it
// holds keys [length / LANES, width, LANES], so that each lane scores one token, and then values
// [length, width]. A step reads them from start to end, and its time goes into fetching them.
#include "cached.h"

enum { TASK_ROWS = 4, MIXED = 8 };  // MIXED vectors of the context are summed at once

typedef struct {
    const float *memory;
    const int32_t *starts;
    char *const *caches;
    int64_t layers, width;
    int item_bytes;
} Storing;

static void store_layer(void *shared, size_t task) {
    const Storing job = *(const Storing *)shared;
    const int64_t sentence = task / job.layers, layer = task % job.layers, width = job.width;
    const int64_t start = job.starts[sentence], length = job.starts[sentence + 1] - start;
    const int64_t stride = 2 * job.layers * width, plane = whole_vectors(length) * width;
    const float *memory = &job.memory[start * stride + 2 * layer * width];
    char *cache = &job.caches[sentence][2 * layer * plane * job.item_bytes];

    for (int64_t first = 0; first < length; first += LANES)
        for (int64_t at = 0; at < width; at += LANES) {
            Floats square[LANES];
            UNROLLED for (int n = 0; n < LANES; n++)
                square[n] = load(&memory[smaller(first + n, length - 1) * stride + at]);
            transpose(square);
            UNROLLED for (int n = 0; n < LANES; n++)
                store_items(cache, first * width + (at + n) * LANES, square[n], job.item_bytes);
        }
    for (int64_t token = 0; token < length; token++)
        for (int64_t at = 0; at < width; at += LANES)
            store_items(cache, plane + token * width + at, load(&memory[token * stride + width + at]),
                        job.item_bytes);
}

// memory [tokens, layers * 2 * width]: each layer's keys and values, from the encoder
// starts [sentences + 1], caches [sentences]: their addresses, layers [], item bytes []
void store_source(Call *call, void *const *inputs) {
    const int64_t layers = integer(inputs[3]), width = input_shape(call, 0).of[1] / 2 / layers;
    Storing job = {inputs[0], inputs[1], inputs[2], layers, width, integer(inputs[4])};
    in_parallel(call, store_layer, &job, input_shape(call, 2).of[0] * layers);
}

typedef struct {
    const float *queries;
    const char *const *caches;
    const int32_t *lengths;
    float *context, *attention;
    float scale;
    int64_t rows, layer, heads, width, attention_width;
    int item_bytes;
} Job;

INLINE const char *keys_of(const Job *job, int64_t row) {
    const int64_t plane = whole_vectors(job->lengths[row]) * job->width;
    return &job->caches[row][2 * job->layer * plane * job->item_bytes];
}

// One head's scores for a vector of tokens. It asks for as many bytes from `later` on as it reads.
INLINE Floats score_head(const float *query, const char *keys, const char *later, int64_t size,
                         int item_bytes) {
    Floats sums[4] = {0};
    for (int64_t at = 0; at < size; at += 16) {
        UNROLLED for (int line = 0; line < 16 * LANES * item_bytes; line += 64)
            __builtin_prefetch(&later[at * LANES * item_bytes + line], 0, 2);
        UNROLLED for (int n = 0; n < 16; n++)
            sums[n % 4] += query[at + n] * load_items(keys, (at + n) * LANES, item_bytes);
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// `vectors` must be a constant. Each has the weights of its own head.
INLINE void mix_values(const float *const *weights, const char *values, const char *later,
                       int64_t length, int64_t width, int vectors, int item_bytes, float *context) {
    Floats sums[MIXED] = {0};
    for (int64_t token = 0; token < length; token++) {
        UNROLLED for (int line = 0; line < vectors * LANES * item_bytes; line += 64)
            __builtin_prefetch(&later[token * width * item_bytes + line], 0, 2);
        UNROLLED for (int n = 0; n < vectors; n++)
            sums[n] += weights[n][token] * load_items(values, token * width + n * LANES, item_bytes);
    }
    UNROLLED for (int n = 0; n < vectors; n++) store(&context[n * LANES], sums[n]);
}

INLINE void attend_row(const Job *job, int64_t row, int item_bytes) {
    const int64_t length = job->lengths[row], padded = whole_vectors(length);
    const int64_t heads = job->heads, width = job->width, size = width / heads;
    const char *keys = keys_of(job, row), *values = &keys[padded * width * item_bytes];
    const char *next_keys = keys_of(job, smaller(row + 1, job->rows - 1));
    float weights[heads][padded] __attribute__((aligned(64)));

    for (int64_t first = 0; first < length; first += LANES)
        for (int64_t head = 0; head < heads; head++) {
            const int64_t place = (first * width + head * size * LANES) * item_bytes;
            const float *query = &job->queries[row * width + head * size];
            const Floats scores = score_head(query, &keys[place], &values[place], size, item_bytes);
            store(&weights[head][first], first_lanes(scores * job->scale, length - first));
        }

    float shares[heads];
    for (int64_t head = 0; head < heads; head++) shares[head] = 1 / weigh(weights[head], length);
    for (int64_t first = 0; first < length; first += LANES) {
        Floats total = {0};
        for (int64_t head = 0; head < heads; head++) {
            const Floats own = load(&weights[head][first]) * shares[head];
            store(&weights[head][first], own);
            total += own;
        }
        store(&job->attention[row * job->attention_width + first], total * (1.f / heads));
    }

    const float *of_vector[width / LANES];
    for (int64_t head = 0, n = 0; head < heads; head++)
        for (int64_t at = 0; at < size; at += LANES) of_vector[n++] = weights[head];
    for (int64_t at = 0; at < width;) {
        const int64_t place = at * item_bytes;
        float *context = &job->context[row * width + at];
#define MIX(vectors)                                                                               \
    mix_values(&of_vector[at / LANES], &values[place], &next_keys[place], length, width, vectors,  \
               item_bytes, context), at += vectors * LANES
        if (at + MIXED * LANES <= width) MIX(MIXED);
        else MIX(1);
#undef MIX
    }
}

static void attend_rows(void *shared, size_t task) {
    const Job job = *(const Job *)shared;
    for (int64_t row = task * TASK_ROWS; row < smaller((task + 1) * TASK_ROWS, job.rows); row++)
        job.item_bytes == 1 ? attend_row(&job, row, 1) : attend_row(&job, row, 2);
}

// queries [rows, width], caches [rows]: their addresses, lengths [rows]
// layer [], heads [], scale [], item bytes [] -> context [rows, width], and the attention
// [rows, longest length]: the mean of the heads' weights, which is undefined past a row's length
void attend_to_source(Call *call, void *const *inputs) {
    Job job = {
        .queries = inputs[0],
        .caches = inputs[1],
        .lengths = inputs[2],
        .layer = integer(inputs[3]),
        .heads = integer(inputs[4]),
        .scale = *(const float *)inputs[5],
        .item_bytes = integer(inputs[6]),
        .rows = input_shape(call, 0).of[0],
        .width = input_shape(call, 0).of[1],
    };
    for (int64_t row = 0; row < job.rows; row++)
        if (job.lengths[row] > job.attention_width)
            job.attention_width = whole_vectors(job.lengths[row]);
    job.context = new_matrix(call, 0, job.rows, job.width);
    job.attention = new_matrix(call, 1, job.rows, job.attention_width);
    in_parallel(call, attend_rows, &job, parts(job.rows, TASK_ROWS));
}
