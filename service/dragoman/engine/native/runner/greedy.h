// Greedy search: a batch of sentences that join and leave at every step. It takes no lock.
#pragma once

#include <stdatomic.h>

#include "model.h"

typedef struct Sentence {
    struct Sentence *next;   // in a queue, or among the finished
    struct Sentence *later;  // of the same request, while it waits
    Source *source;
    void *target_cache;
    float *attention;  // [max_length, source_length], if it is wanted
    const char *error;
    double submitted_at;
    float log_prob;
    int32_t source_length, length, max_length, wants_attention;
    atomic_int cancelled;
    int32_t tokens[];  // of the translation, with its end mark if it has come
} Sentence;

// A list of sentences, first in, first out.
typedef struct {
    Sentence *first, *last;
    int32_t count;
} Sentences;

typedef struct {
    int32_t rows, encoded;  // the rows from `encoded` on have only just been admitted
    double used;            // seconds of its worker's time, by weight
    Sentence **sentences;
} Batch;

void append_sentence(Sentences *list, Sentence *sentence);
Sentence *pop_sentence(Sentences *list);
void free_sentence(Sentence *sentence);

// Runs the encoder on the rows that have just been admitted. Returns their number of tokens.
int32_t encode_admitted(const Model *model, Batch *batch, struct Team *team);

// Adds a token to every sentence that has neither failed nor been cancelled.
void step_batch(const Model *model, Batch *batch, struct Team *team);

// Moves the sentences that are done, have failed or were cancelled from the batch to the list.
void retire(const Model *model, Batch *batch, Sentences *finished);
