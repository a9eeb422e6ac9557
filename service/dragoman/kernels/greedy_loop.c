// Several greedy steps as one operator. It calls the step's kernels itself, and feeds each row's
// best token back, until a quarter of the rows have ended. graph/greedy_loop.py writes the program.
//
// With a small model, going back to Python takes about as long as a step does. Sentences that leave
// together also cost the server less, and make room for others to be encoded together.
#include <stdlib.h>
#include <string.h>

#include "operator.h"

enum { CANDIDATES = 2 };  // the second is for a sentence that would be empty
enum { ENDED_SHARE = 4 };

typedef struct {
    char name[24];
    int32_t inputs[MOST_INPUTS], outputs[MOST_OUTPUTS];  // tensors, by their numbers
} Node;

// Tensors are numbered from the loop's own inputs on. A cache's output has its input's number.
typedef struct {
    int32_t given, tensors, nodes, end_id;
    int32_t tokens, positions, log_probs, best_tokens;
    Node node[];
} Program;

typedef struct {
    void *data;
    Shape shape;
} Tensor;

typedef struct {
    Call call, *outer;
    Tensor *tensors;
    const Node *node;
    const Operator *operator;
    int failed;
} NodeCall;

static Shape shape_of_input(Call *call, size_t index) {
    const NodeCall *self = (NodeCall *)call;
    return self->tensors[self->node->inputs[index]].shape;
}

static void fail_loop(Call *call, const char *message) {
    NodeCall *self = (NodeCall *)call;
    self->failed = 1;
    fail(self->outer, message);
}

// Shapes are the same at every step, so the first step's memory serves for all.
static void *place_of_output(Call *call, size_t index, size_t dimensions, const int64_t *shape) {
    const NodeCall *self = (NodeCall *)call;
    Tensor *tensor = &self->tensors[self->node->outputs[index]];
    if (!tensor->data) {
        size_t bytes = self->operator->outputs[index] == INT64 ? 8 : 4;
        for (size_t n = 0; n < dimensions; n++) bytes *= tensor->shape.of[n] = shape[n];
        if (!(tensor->data = aligned_alloc(64, parts(bytes, 64) * 64))) fail(call, "out of memory");
    }
    return self->failed ? NULL : tensor->data;
}

static void on_outer_threads(Call *call, void (*task)(void *, size_t), void *job, size_t count) {
    in_parallel(((NodeCall *)call)->outer, task, job, count);
}

#define ADDRESS(operator) &operator

static const Operator *operator_named(const char *name) {
    static const Operator *const known[] = {OPERATORS(ADDRESS)};
    for (size_t n = 0; n < sizeof known / sizeof *known; n++)
        if (!strcmp(known[n]->name, name)) return known[n];
    return NULL;
}

static void take_step(NodeCall *self, const Program *program, const Operator *const *operators) {
    for (int32_t n = 0; n < program->nodes && !self->failed; n++) {
        void *inputs[MOST_INPUTS];
        self->node = &program->node[n];
        for (int at = 0; at < MOST_INPUTS; at++) inputs[at] = self->tensors[self->node->inputs[at]].data;
        if ((self->operator = operators[n])) self->operator->compute(&self->call, inputs);
        else fail(&self->call, "the program names an unknown kernel");
    }
}

// A row that has ended runs along with the others, but its answer is the end again, at no cost.
static void repeat_ends(const Program *program, const char *ended, int64_t rows, float *log_probs,
                        int64_t *best) {
    for (int64_t row = 0; row < rows; row++)
        if (ended[row]) log_probs[row * CANDIDATES] = 0, best[row * CANDIDATES] = program->end_id;
}

// Returns whether to go on. An end as a row's first token is for the caller to overrule.
static int feed_back(const Program *program, Tensor *tensors, const int64_t *best, char *ended,
                     int64_t rows) {
    int32_t *tokens = tensors[program->tokens].data, *positions = tensors[program->positions].data;
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++) {
        tokens[row] = best[row * CANDIDATES];
        count += ended[row] = tokens[row] == program->end_id;
        if (positions[row]++ == 0 && ended[row]) return 0;
    }
    return count * ENDED_SHARE < rows;
}

// program, most steps [1], and all that the step reads, of which tokens, positions and caches change
// -> log-probabilities and tokens [steps, rows, CANDIDATES], best first
static void compute(Call *call, void *const *inputs) {
    const Program *program = inputs[0];
    const int64_t most = *(const int32_t *)inputs[1];
    const Operator *operators[program->nodes];
    Tensor tensors[program->tensors];
    for (int32_t n = 0; n < program->nodes; n++) operators[n] = operator_named(program->node[n].name);
    for (int32_t n = 0; n < program->tensors; n++)
        tensors[n] = n < program->given ? (Tensor){inputs[n], input_shape(call, n)} : (Tensor){0};

    const int64_t rows = tensors[program->tokens].shape.of[0], size = rows * CANDIDATES;
    NodeCall self = {{shape_of_input, place_of_output, fail_loop, on_outer_threads}, call, tensors};
    float log_probs[most][size];
    int64_t best[most][size], steps = 0;
    char ended[rows];
    memset(ended, 0, rows);
    do {
        take_step(&self, program, operators);
        if (self.failed) break;
        memcpy(log_probs[steps], tensors[program->log_probs].data, sizeof *log_probs);
        memcpy(best[steps], tensors[program->best_tokens].data, sizeof *best);
        repeat_ends(program, ended, rows, log_probs[steps], best[steps]);
    } while (++steps < most && feed_back(program, tensors, best[steps - 1], ended, rows));

    const int64_t shape[] = {steps, rows, CANDIDATES};
    void *first = new_output(call, 0, 3, shape), *second = new_output(call, 1, 3, shape);
    if (second) {
        memcpy(first, log_probs, steps * sizeof *log_probs);
        memcpy(second, best, steps * sizeof *best);
    }
    for (int32_t n = program->given; n < program->tensors; n++) free(tensors[n].data);
}

const Operator greedy_loop = {"GreedyLoop", {UINT8, INT32, ANY}, {FLOAT32, INT64}, compute};
