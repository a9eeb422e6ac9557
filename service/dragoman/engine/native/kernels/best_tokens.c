// A row's best next tokens, from the logits of the whole vocabulary.
#include "ranking.h"

typedef struct {
    const float *logits;
    int64_t columns;
    Best best;
} Ranking;

static void rank_row(void *shared, size_t row) {
    const Ranking *job = shared;
    write_best(job->best, row, &job->logits[row * job->columns], job->columns);
}

// logits [rows, columns], count [] -> log-probabilities and columns [rows, count], best first
void best_tokens(Call *call, void *const *inputs) {
    const Shape shape = input_shape(call, 0);
    Ranking job = {inputs[0], shape.of[1], new_best(call, shape.of[0], inputs[1])};
    in_parallel(call, rank_row, &job, shape.of[0]);
}
