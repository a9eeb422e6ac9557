#include "model.h"

#include <stdlib.h>
#include <string.h>

// In the order in which model.py names them.
enum { LOG_PROBS, BEST_TOKENS, ATTENTION };

#define VECTOR(data, length) {(void *)(data), {{length}}}

EXPORTED Source *new_source(const int32_t *tokens, int32_t length, int32_t wants_shortlist) {
    Source *source = malloc(sizeof(Source) + 4 * length);
    if (!source) return NULL;
    *source = (Source){.length = length, .wants_shortlist = wants_shortlist};
    memcpy(source->tokens, tokens, 4 * length);
    return source;
}

EXPORTED void free_source(Source *source) {
    if (source) free(source->cache), free(source->shortlist), free(source);
}

// A lexicon leaves gaps in a short source's list, which the model would fill with invented words.
// So up to 4 tokens get the whole vocabulary, 8 get its commonest eighth, and 16 a sixty-fourth.
static int64_t common_tokens(const Model *model, const Source *source) {
    const int64_t length = source->length > 5 ? source->length - 1 : 4;  // without the end mark
    const int64_t share = model->target_vocabulary * (4 * 4 * 4l) / (length * length * length);
    return share > model->always_allowed ? share : model->always_allowed;
}

// A list comes from its own sentence alone, so a translation does not depend on its batch.
static const char *list_allowed_tokens(const Model *model, Source *source) {
    const int64_t common = common_tokens(model, source);
    if (common >= model->target_vocabulary) return NULL;
    const int64_t words = parts(model->target_vocabulary, 64);
    uint64_t allowed[words];
    memset(allowed, 0, sizeof allowed);
    for (const uint16_t *token = model->commonest; token < model->commonest + common; token++)
        allowed[*token / 64] |= 1ull << *token % 64;
    for (int32_t n = 0; n < source->length; n++) {
        const uint16_t *tokens = &model->allowed[(int64_t)source->tokens[n] * model->allowed_width];
        for (int32_t k = 0; k < model->allowed_width; k++)
            allowed[tokens[k] / 64] |= 1ull << tokens[k] % 64;
    }

    int32_t count = 0;
    for (int64_t word = 0; word < words; word++) count += __builtin_popcountll(allowed[word]);
    if (!(source->shortlist = malloc(2 * count))) return OUT_OF_MEMORY;
    for (int64_t word = 0; word < words; word++)
        for (uint64_t bits = allowed[word]; bits; bits &= bits - 1)
            source->shortlist[source->shortlist_length++] = 64 * word + __builtin_ctzll(bits);
    return NULL;
}

const char *encode(const Model *model, Source *const *sources, int32_t count, struct Team *team) {
    int32_t starts[count + 1];
    starts[0] = 0;
    for (int32_t n = 0; n < count; n++) starts[n + 1] = starts[n] + sources[n]->length;

    const int32_t total = starts[count];
    int32_t tokens[total], positions[total];
    void *caches[count];
    for (int32_t n = 0; n < count; n++) {
        Source *source = sources[n];
        for (int32_t at = 0; at < source->length; at++)
            tokens[starts[n] + at] = source->tokens[at], positions[starts[n] + at] = at;
        caches[n] = source->cache = allocate(whole_vectors(source->length) * model->source_token_bytes);
        if (!source->cache) return OUT_OF_MEMORY;
    }
    const Tensor feeds[] = {VECTOR(tokens, total), VECTOR(positions, total),
                            VECTOR(starts, count + 1), VECTOR(caches, count)};
    const char *error = run_program(model->encoder, feeds, team);  // which checks the tokens

    for (int32_t n = 0; n < count && !error; n++)
        if (model->allowed && sources[n]->wants_shortlist) error = list_allowed_tokens(model, sources[n]);
    return error;
}

const char *take_step(const Model *model, const Step *step, struct Team *team) {
    const int32_t rows = step->rows;
    const void *caches[rows], *lists[rows];
    int32_t lengths[rows], list_lengths[rows];
    for (int32_t row = 0; row < rows; row++) {
        const Source *source = step->sources[row];
        caches[row] = source->cache, lengths[row] = source->length;
        lists[row] = source->shortlist ? source->shortlist : model->every_token;
        list_lengths[row] = source->shortlist ? source->shortlist_length : model->target_vocabulary;
    }
    const Tensor feeds[] = {
        VECTOR(step->tokens, rows), VECTOR(step->positions, rows), VECTOR(step->target_caches, rows),
        VECTOR(caches, rows),       VECTOR(lengths, rows),         VECTOR(lists, rows),
        VECTOR(list_lengths, rows), VECTOR(&step->candidates, 1),
    };
    const char *error = run_program(model->decoder, feeds, team);
    if (error) return error;
    memcpy(step->log_probs, result_of(model->decoder, LOG_PROBS).data, 4l * rows * step->candidates);
    memcpy(step->best_tokens, result_of(model->decoder, BEST_TOKENS).data, 4l * rows * step->candidates);
    return NULL;
}

const float *attention_of(const Model *model, int32_t row) {
    const Tensor attention = result_of(model->decoder, ATTENTION);
    return (const float *)attention.data + row * attention.shape.of[1];
}

// All rows of this thread's latest step, into [rows, width].
EXPORTED void copy_attention(const Model *model, const Step *step, float *copy, int32_t width) {
    for (int32_t row = 0; row < step->rows; row++)
        memcpy(&copy[row * width], attention_of(model, row), 4 * step->sources[row]->length);
}
