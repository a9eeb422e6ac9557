// A decoder step's attention over an int8 cache: one query for each row and head.
//
// With a single query there is no matrix product to hand to a library, only a few dozen dot
// products, and a general operator spends longer in setting them up than in computing them.
#include "operator.h"

typedef struct {
    const float *projected, *bias;
    int8_t *keys, *values;
    const int32_t *entries, *last;
    float *context;
    float scale;
    int64_t rows, heads, capacity, size;
    int appends;
} Job;

INLINE __m256 load_bytes(const int8_t *bytes) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)bytes)));
}

static void store_bytes(const float *vector, int64_t size, int8_t *bytes) {
    for (int64_t at = 0; at < size; at += LANES) {
        __m128i words = round_to_words(_mm256_loadu_ps(&vector[at]));
        _mm_storel_epi64((__m128i *)&bytes[at], _mm_packs_epi16(words, words));
    }
}

// For x <= 0, as 2^n e^r with a whole n and a small r, whose series is short.
INLINE __m256 exponential(__m256 x) {
    x = _mm256_max_ps(_mm256_set1_ps(-80), x);
    __m256i n = _mm256_cvtps_epi32(x * 1.44269504f);
    __m256 r = x - _mm256_cvtepi32_ps(n) * 0.69314718f;
    __m256 series = 1 + r * (1 + r * (0.5f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f)))));
    return (__m256)_mm256_add_epi32((__m256i)series, _mm256_slli_epi32(n, 23));
}

// Four positions at a time. Past the end, the last one is read again.
INLINE void score_keys(const float *query, const int8_t *keys, int64_t last, int64_t size,
                       float *scores) {
    for (int64_t first = 0; first <= last; first += 4) {
        __m256 sums[4] = {0};
        UNROLLED for (int n = 0; n < 4; n++) {
            const int8_t *key = &keys[smaller(first + n, last) * size];
            UNROLLED for (int64_t at = 0; at < size; at += LANES)
                sums[n] += _mm256_loadu_ps(&query[at]) * load_bytes(&key[at]);
        }
        __m256 halves =
            _mm256_hadd_ps(_mm256_hadd_ps(sums[0], sums[1]), _mm256_hadd_ps(sums[2], sums[3]));
        _mm_storeu_ps(&scores[first],
                      _mm256_castps256_ps128(halves) + _mm256_extractf128_ps(halves, 1));
    }
}

// Turns scores into weights in place, and returns their sum. Lanes past `last` add next to nothing.
INLINE float weigh(float *scores, int64_t last, float scale, const float *bias) {
    float best = -__builtin_inff();
    for (int64_t position = 0; position <= last; position++) {
        scores[position] = scores[position] * scale + (bias ? bias[position] : 0);
        best = scores[position] > best ? scores[position] : best;
    }
    _mm256_storeu_ps(&scores[last + 1], _mm256_set1_ps(-__builtin_inff()));
    __m256 total = _mm256_setzero_ps();
    for (int64_t first = 0; first <= last; first += LANES) {
        __m256 weights = exponential(_mm256_loadu_ps(&scores[first]) - best);
        _mm256_storeu_ps(&scores[first], weights);
        total += weights;
    }
    return sum_of_lanes(total);
}

INLINE void mix_values(const float *weights, float total, const int8_t *values, int64_t last,
                       int64_t size, float *context) {
    for (int64_t left = 0; left < size; left += 8 * LANES) {
        const int vectors = smaller(8, (size - left) / LANES);
        __m256 sums[8] = {0};
        for (int64_t position = 0; position <= last; position++)
            UNROLLED for (int n = 0; n < vectors; n++)
                sums[n] += weights[position] *
                           load_bytes(&values[position * size + left + n * LANES]);
        UNROLLED for (int n = 0; n < vectors; n++)
            _mm256_storeu_ps(&context[left + n * LANES], sums[n] * (1 / total));
    }
}

INLINE int64_t head_start(const Job *job, int64_t row, int64_t head) {
    return (job->entries[row] * job->heads + head) * job->capacity * job->size;
}

// Heads lie far apart and are short, so the processor cannot guess what comes next.
INLINE void prefetch_head_after(const Job *job, int64_t row, int64_t head) {
    if (++head == job->heads) head = 0, row = smaller(row + 1, job->rows - 1);
    const int64_t start = head_start(job, row, head);
    for (int64_t at = 0; at < (job->last[row] + 1) * job->size; at += 64) {
        __builtin_prefetch(&job->keys[start + at]);
        __builtin_prefetch(&job->values[start + at]);
    }
}

INLINE void attend_heads(const Job job, int64_t row, int64_t size) {
    const int64_t last = job.last[row], width = job.heads * size;
    float scores[job.capacity + LANES];

    for (int64_t head = 0; head < job.heads; head++) {
        prefetch_head_after(&job, row, head);
        const float *query = &job.projected[row * (job.appends ? 3 : 1) * width + head * size];
        int8_t *keys = &job.keys[head_start(&job, row, head)];
        int8_t *values = &job.values[head_start(&job, row, head)];
        if (job.appends) {
            store_bytes(query + width, size, &keys[last * size]);
            store_bytes(query + 2 * width, size, &values[last * size]);
        }
        const float *bias = job.bias ? &job.bias[(last * job.heads + head) * job.capacity] : NULL;
        score_keys(query, keys, last, size, scores);
        const float total = weigh(scores, last, job.scale, bias);
        mix_values(scores, total, values, last, size, &job.context[row * width + head * size]);
    }
}

// Nearly every model has heads of 64. Told so, the compiler keeps a whole head in registers.
static void attend_row(void *shared, size_t row) {
    const Job *job = shared;
    job->size == 64 ? attend_heads(*job, row, 64) : attend_heads(*job, row, job->size);
}

// projected [rows, width]: queries; or [rows, 3 * width], with a key and a value to append
// keys, values [entries, heads, capacity, size], which must be bound to outputs 1 and 2 as well
// entries, last [rows]: the entry that each row reads, and up to where. No two append to one.
// scale [], bias [query position, heads, key position] or empty
// -> context [rows, width]
static void compute(Call *call, const Tensor *inputs) {
    const int64_t *cache = inputs[1].shape;
    Job job = {
        .projected = inputs[0].data,
        .keys = new_output(call, 1, 4, cache),
        .values = new_output(call, 2, 4, cache),
        .entries = inputs[3].data,
        .last = inputs[4].data,
        .scale = *(const float *)inputs[5].data,
        .bias = inputs[6].shape[0] ? inputs[6].data : NULL,
        .rows = inputs[0].shape[0],
        .heads = cache[1],
        .capacity = cache[2],
        .size = cache[3],
        .appends = inputs[0].shape[1] > cache[1] * cache[3],
    };
    if (job.keys != inputs[1].data || job.values != inputs[2].data)
        fail(call, "the cache is not bound in place");
    for (int64_t row = 0; row < job.rows; row++)
        if ((uint32_t)job.entries[row] >= cache[0] || (uint32_t)job.last[row] >= job.capacity)
            fail(call, "a row lies outside the cache");
    job.context = new_matrix(call, 0, job.rows, job.heads * job.size);
    in_parallel(call, attend_row, &job, job.rows);
}

const Operator attend = {
    "Attend", {FLOAT32, INT8, INT8, INT32, INT32, FLOAT32, FLOAT32}, {FLOAT32, INT8, INT8},
    compute};
