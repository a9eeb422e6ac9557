// A model's two programs, and how sentences and rows are fed to them. Any search may call these.
#pragma once

#include "program.h"

typedef struct {
    const Program *encoder, *decoder;
    const uint16_t *allowed;      // [source vocabulary, allowed_width], or NULL for no shortlist
    const uint16_t *every_token;  // 0, 1, 2...: the list of a sentence that wants no shortlist
    const uint16_t *commonest;    // every target token, the commonest first
    int32_t allowed_width, always_allowed;  // so many of the commonest are in every list
    int32_t target_vocabulary, start_id, end_id;
    int64_t source_token_bytes, target_cache_bytes;  // of the KV caches
} Model;

// A sentence as the encoder reads it, and what the decoder needs of it at every step.
typedef struct {
    void *cache;
    uint16_t *shortlist;  // NULL for the whole vocabulary
    int32_t length, shortlist_length, wants_shortlist;
    int32_t tokens[];
} Source;

// One step's rows, and where their results go.
typedef struct {
    int32_t rows, candidates;
    Source *const *sources;
    void *const *target_caches;
    const int32_t *tokens, *positions;
    float *log_probs;      // [rows, candidates], best first
    int32_t *best_tokens;  // likewise
} Step;

Source *new_source(const int32_t *tokens, int32_t length, int32_t wants_shortlist);
void free_source(Source *source);

// These return what went wrong, or NULL.
const char *encode(const Model *model, Source *const *sources, int32_t count, struct Team *team);
const char *take_step(const Model *model, const Step *step, struct Team *team);

// How a row of this thread's latest step shared its attention among its source's tokens.
const float *attention_of(const Model *model, int32_t row);
