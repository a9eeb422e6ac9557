// Runs a graph of kernels, node after node. program.py reads it from what the builder wrote.
#pragma once

#include "../kernels/operator.h"

#define EXPORTED __attribute__((visibility("default")))

enum { MOST_FEEDS = 16, REGISTERS = 16, MOST_RESULTS = 4 };

// Operands are numbered: first the feeds, then the registers, then the constants.
typedef struct {
    Kernel *kernel;
    int32_t input_count, inputs[MOST_INPUTS], outputs[MOST_OUTPUTS];
} Node;

typedef struct {
    const Node *nodes;
    const Tensor *constants;
    int32_t node_count, results[MOST_RESULTS];
} Program;

extern const char OUT_OF_MEMORY[];

// Returns what went wrong, or NULL.
const char *run_program(const Program *program, const Tensor *feeds, struct Team *team);

// A result of this thread's latest run. Its next run overwrites it.
Tensor result_of(const Program *program, int index);

void *allocate(size_t bytes);  // starting at a cache line
