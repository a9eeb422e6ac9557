// Which greedy sentences a worker admits next. The caller holds the runner's lock.
//
// The rules are those of scheduling/policy.py, which serves the searches that run in Python.
#pragma once

#include "greedy.h"

// One model's sentences of one priority. Each worker decodes them in a batch of its own.
typedef struct {
    Sentences line;  // the first sentence of each request. Requests take turns.
    int32_t waiting, running;
    int32_t workers, rows, encoder_tokens;  // the most in a batch, and in a run of the encoder
    Batch *batches;                         // [workers]
} Queue;

// How many waiting sentences the batch may take now.
int32_t allowance(const Queue *queue, const Batch *batch);

void admit(Queue *queue, Batch *batch);

// Moves the waiting sentences that were cancelled, or else all of them, to the list.
void withdraw(Queue *queue, int all, Sentences *finished);
