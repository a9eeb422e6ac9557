#include "greedy.h"

#include <stdlib.h>
#include <string.h>

enum { CANDIDATES = 2 };  // the second is for a sentence that would be empty

void append_sentence(Sentences *list, Sentence *sentence) {
    sentence->next = NULL;
    *(list->count++ ? &list->last->next : &list->first) = sentence;
    list->last = sentence;
}

Sentence *pop_sentence(Sentences *list) {
    Sentence *first = list->first;
    if (first) list->first = first->next, list->count--;
    return first;
}

static void free_caches(Sentence *sentence) {
    free_source(sentence->source), free(sentence->target_cache);
    sentence->source = sentence->target_cache = NULL;
}

void free_sentence(Sentence *sentence) {
    free_caches(sentence), free(sentence->attention), free(sentence);
}

static int is_wanted(const Sentence *sentence) { return !sentence->error && !sentence->cancelled; }

static const char *allocate_for_steps(const Model *model, Sentence *sentence) {
    sentence->target_cache = allocate(model->target_cache_bytes);
    if (!sentence->wants_attention) return sentence->target_cache ? NULL : OUT_OF_MEMORY;
    sentence->attention = malloc(4l * sentence->max_length * sentence->source_length);
    return sentence->target_cache && sentence->attention ? NULL : OUT_OF_MEMORY;
}

int32_t encode_admitted(const Model *model, Batch *batch, struct Team *team) {
    Sentence **admitted = &batch->sentences[batch->encoded];
    const int32_t count = batch->rows - batch->encoded;
    if (!count) return 0;
    Source *sources[count];
    int32_t tokens = 0;
    for (int32_t n = 0; n < count; n++) tokens += (sources[n] = admitted[n]->source)->length;
    const char *error = encode(model, sources, count, team);
    for (int32_t n = 0; n < count; n++)
        admitted[n]->error = error ? error : allocate_for_steps(model, admitted[n]);
    batch->encoded = batch->rows;
    return tokens;
}

void step_batch(const Model *model, Batch *batch, struct Team *team) {
    const int32_t most = batch->rows;
    Sentence *sentences[most];
    Source *sources[most];
    void *caches[most];
    int32_t tokens[most], positions[most], best[most][CANDIDATES], rows = 0;
    float log_probs[most][CANDIDATES];
    for (int32_t n = 0; n < most; n++) {
        Sentence *each = batch->sentences[n];
        if (!is_wanted(each)) continue;
        sentences[rows] = each, sources[rows] = each->source, caches[rows] = each->target_cache;
        tokens[rows] = each->length ? each->tokens[each->length - 1] : model->start_id;
        positions[rows++] = each->length;
    }
    if (!rows) return;

    const Step step = {rows, CANDIDATES, sources, caches, tokens, positions, *log_probs, *best};
    const char *error = take_step(model, &step, team);
    for (int32_t row = 0; row < rows; row++) {
        Sentence *each = sentences[row];
        if ((each->error = error)) continue;
        if (each->attention)
            memcpy(&each->attention[each->length * each->source_length], attention_of(model, row),
                   4 * each->source_length);
        const int would_be_empty = !each->length && best[row][0] == model->end_id;
        each->log_prob += log_probs[row][would_be_empty];
        each->tokens[each->length++] = best[row][would_be_empty];
    }
}

void retire(const Model *model, Batch *batch, Sentences *finished) {
    int32_t kept = 0;
    for (int32_t row = 0; row < batch->rows; row++) {
        Sentence *each = batch->sentences[row];
        const int has_ended = each->length && each->tokens[each->length - 1] == model->end_id;
        if (is_wanted(each) && !has_ended && each->length < each->max_length)
            batch->sentences[kept++] = each;
        else free_caches(each), append_sentence(finished, each);
    }
    batch->rows = batch->encoded = kept;
}
