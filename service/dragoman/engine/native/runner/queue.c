#include "queue.h"

int32_t allowance(const Queue *queue, const Batch *batch) {
    const int32_t room = queue->rows - batch->rows;
    if (room * 8 < queue->rows) return 0;  // the encoder is wasteful on one sentence
    const int32_t even_share = parts(queue->running + queue->waiting, queue->workers);
    return smaller(smaller(queue->waiting, room), even_share - batch->rows);
}

void admit(Queue *queue, Batch *batch) {
    int32_t tokens = 0;
    for (int32_t left = allowance(queue, batch); left > 0; left--) {
        tokens += queue->line.first->source_length;
        if (tokens > queue->encoder_tokens && batch->rows > batch->encoded) break;
        Sentence *sentence = batch->sentences[batch->rows++] = pop_sentence(&queue->line);
        if (sentence->later) append_sentence(&queue->line, sentence->later);
        queue->waiting--, queue->running++;
    }
}

void withdraw(Queue *queue, int all, Sentences *finished) {
    for (int32_t requests = queue->line.count; requests > 0; requests--) {
        Sentence *first = pop_sentence(&queue->line);
        for (Sentence **link = &first; *link;) {
            Sentence *sentence = *link;
            if (all || sentence->cancelled) {
                *link = sentence->later;
                append_sentence(finished, sentence), queue->waiting--;
            } else link = &sentence->later;
        }
        if (first) append_sentence(&queue->line, first);
    }
}
