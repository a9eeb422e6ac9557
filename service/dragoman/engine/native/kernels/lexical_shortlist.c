// A row's best next tokens, among those that its sentence's lexical shortlist allows.
#include "quantise.h"
#include "ranking.h"

typedef struct {
    const float *states, *bias;
    const int8_t *table;
    const uint16_t *const *lists;
    const int32_t *lengths;
    float step, *logits;
    int64_t rows, width, stride;
    Best best;
} Shortlisting;

// Sentences have many tokens in common. So a task's rows go through the table together, in sections
// that fit the second-level cache. A list's tokens are scattered, and are asked for well ahead.
enum { TASK_ROWS = 64, SECTION_BYTES = 1 << 18, AHEAD = 2 * LANES };
enum { FETCH_BYTES = 128 };  // a prefetch takes a load's turn, so only every second line gets one

// Scores whole vectors of a row's list from `first` on, until a token reaches `limit`.
// A lane's sum is far below 2^24, and so is exact as a float. So is any likely total.
INLINE int64_t score_listed(const Shortlisting *job, int64_t row, const uint8_t *bytes, float step,
                            int64_t first, int64_t limit, int64_t width) {
    const uint16_t *list = job->lists[row];
    const int64_t length = job->lengths[row];
    Ints offset = {0};  // what the instruction set's WEIGHT_BIAS adds
    for (int64_t at = 0; at < width; at += 4 * LANES)
        offset = add_signed_products(offset, load_ints(&bytes[at]), (Ints){0});

    for (; first < length && list[first] < limit; first += LANES) {
        const uint16_t *tokens = &list[first];
        uint16_t padded[LANES + AHEAD];
        if (first + LANES + AHEAD > length) {
            for (int n = 0; n < LANES + AHEAD; n++) padded[n] = list[smaller(first + n, length - 1)];
            tokens = padded;
        }
        Floats sums[LANES], bias = {0};
        UNROLLED for (int n = 0; n < LANES; n++) {
            const int8_t *weights = &job->table[tokens[n] * width];
            const int8_t *later = &job->table[tokens[n + AHEAD] * width];
            Ints sum = -offset;
            UNROLLED for (int64_t at = 0; at < width; at += 4 * LANES) {
                if (at % FETCH_BYTES == 0) __builtin_prefetch(&later[at]);
                sum = add_signed_products(sum, load_ints(&bytes[at]), load_ints(&weights[at]));
            }
            sums[n] = to_floats(sum);
            bias[n] = job->bias[tokens[n]];
        }
        store(&job->logits[row * job->stride + first], sum_of_each(sums) * step + bias);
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
            unfinished |= done[n] < job->lengths[row];
        }
    }
    for (int64_t row = top; row < top + height; row++) {
        write_best(job->best, row, &job->logits[row * job->stride], job->lengths[row]);
        int32_t *tokens = &job->best.tokens[row * job->best.count];
        for (int64_t place = 0; place < job->best.count; place++)
            tokens[place] = job->lists[row][tokens[place]];
    }
}

// states [rows, width], count []; the width is a multiple of 64
// table [vocabulary, width], step [1] and bias [vocabulary]: the output projection
// lists [rows]: the addresses of the tokens that each row allows, in rising order, lengths [rows]
// -> log-probabilities and tokens [rows, count], best first, and work space
void best_of_shortlist(Call *call, void *const *inputs) {
    const Shape states = input_shape(call, 0);
    Shortlisting job = {
        .states = inputs[0],
        .table = inputs[2],
        .step = *(const float *)inputs[3],
        .bias = inputs[4],
        .lists = inputs[5],
        .lengths = inputs[6],
        .rows = states.of[0],
        .width = states.of[1],
    };
    for (int64_t row = 0; row < job.rows; row++)
        if (job.lengths[row] > job.stride) job.stride = whole_vectors(job.lengths[row]);
    job.best = new_best(call, job.rows, inputs[1]);
    job.logits = new_matrix(call, 2, job.rows, job.stride);
    in_parallel(call, shortlist_rows, &job, parts(job.rows, TASK_ROWS));
}
