// What runner.py calls: start and stop, host models, submit, cancel, collect, and single runs.
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "runner.h"

enum { STACK_BYTES = 8 << 20 };  // the kernels keep their work space there

#define LOCKED(runner)                                                   \
    for (int once = (pthread_mutex_lock(&(runner)->lock), 1); once;      \
         once = (pthread_mutex_unlock(&(runner)->lock), 0))

// No model may be hosted any more, and no other call may follow.
EXPORTED void stop_runner(Runner *runner) {
    LOCKED(runner) {
        runner->stopping = 1;
        runner->submissions++;
        pthread_cond_broadcast(&runner->has_work);
    }
    for (int32_t n = 0; n < runner->worker_count; n++) pthread_join(runner->workers[n].thread, NULL);
    while (runner->finished.count) free_sentence(pop_sentence(&runner->finished));
    free(runner);
}

// NULL if the threads cannot be started.
EXPORTED Runner *start_runner(int32_t workers, int signal) {
    Runner *runner = allocate(sizeof(Runner) + workers * sizeof(Worker));
    if (!runner) return NULL;
    *runner = (Runner){.lock = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER,
                       .turn_ended = PTHREAD_COND_INITIALIZER, .signal = signal};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes), pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t all, before;  // signals are for Python's threads
    sigfillset(&all), pthread_sigmask(SIG_SETMASK, &all, &before);
    LOCKED(runner) for (; runner->worker_count < workers; runner->worker_count++) {
        Worker *worker = &runner->workers[runner->worker_count];
        *worker = (Worker){.runner = runner, .number = runner->worker_count};
        if (pthread_create(&worker->thread, &attributes, work, worker)) break;
        pthread_setname_np(worker->thread, "dragoman-runner");
        // Else a worker that wakes would take the core from the event loop that woke it.
        pthread_setschedparam(worker->thread, SCHED_BATCH, &(struct sched_param){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL), pthread_attr_destroy(&attributes);
    return runner->worker_count == workers ? runner : (stop_runner(runner), NULL);
}

// The model and its statistics must stay where they are until `remove_model` has returned.
EXPORTED Hosted *host_model(Runner *runner, const Model *model, Statistics *statistics, int32_t rows,
                            int32_t encoder_tokens) {
    const int32_t workers = runner->worker_count, count = PRIORITIES * workers;
    Hosted *hosted = calloc(1, sizeof(Hosted) + count * (sizeof(Batch) + rows * sizeof(Sentence *)));
    if (!hosted) return NULL;
    Batch *batches = (Batch *)(hosted + 1);
    for (int32_t n = 0; n < count; n++) batches[n].sentences = (Sentence **)(batches + count) + n * rows;
    *hosted = (Hosted){.model = model, .statistics = statistics};
    for (int priority = 0; priority < PRIORITIES; priority++)
        hosted->queues[priority] = (Queue){.workers = workers, .rows = rows,
                                           .encoder_tokens = encoder_tokens,
                                           .batches = &batches[priority * workers]};
    LOCKED(runner) hosted->next = runner->models, runner->models = hosted;
    return hosted;
}

// Waits for the turns that are using the model. Its unfinished sentences are dropped.
EXPORTED void remove_model(Runner *runner, Hosted *hosted) {
    Sentences dropped = {0};
    LOCKED(runner) {
        Hosted **link = &runner->models;
        while (*link != hosted) link = &(*link)->next;
        *link = hosted->next;
        while (hosted->in_turn) pthread_cond_wait(&runner->turn_ended, &runner->lock);
        for (Queue *queue = hosted->queues; queue < hosted->queues + PRIORITIES; queue++) {
            withdraw(queue, 1, &dropped);
            runner->running -= queue->running;
            for (Batch *batch = queue->batches; batch < queue->batches + queue->workers; batch++)
                while (batch->rows) append_sentence(&dropped, batch->sentences[--batch->rows]);
        }
        pthread_cond_signal(&runner->has_work);  // to announce what waited for those sentences
    }
    while (dropped.count) free_sentence(pop_sentence(&dropped));
    free(hosted);
}

typedef struct {
    int32_t priority, count, wants_shortlist, wants_attention;
    int32_t numbers[];  // for each sentence: its length, its longest output, and its tokens
} Request;

// Writes each sentence's address, by which it is known until it is collected. 0 for lack of memory.
EXPORTED int submit(Runner *runner, Hosted *hosted, const Request *request, Sentence **sentences) {
    const double now = seconds_now();
    const int32_t *numbers = request->numbers;
    for (int32_t n = 0; n < request->count; numbers += 2 + numbers[0], n++) {
        Source *source = new_source(&numbers[2], numbers[0], request->wants_shortlist);
        if (!source || !(sentences[n] = malloc(sizeof(Sentence) + 4 * numbers[1]))) {
            free_source(source);
            while (n--) free_sentence(sentences[n]);
            return 0;
        }
        *sentences[n] = (Sentence){.source = source, .source_length = numbers[0],
                                   .max_length = numbers[1], .submitted_at = now,
                                   .wants_attention = request->wants_attention};
        if (n) sentences[n - 1]->later = sentences[n];
    }
    Queue *queue = &hosted->queues[request->priority];
    LOCKED(runner) {
        append_sentence(&queue->line, sentences[0]);
        queue->waiting += request->count;
        runner->submissions++;
    }
    pthread_cond_signal(&runner->has_work);
    return 1;
}

// It is still collected, at the latest after the turn that is running.
EXPORTED void cancel(Runner *runner, Sentence *sentence) {
    sentence->cancelled = 1;
    runner->has_cancellations = 1;
}

// A finished sentence as `collect` writes it. Its tokens follow, and then any attention.
typedef struct {
    const Sentence *sentence;
    const char *error;
    float log_prob;
    int32_t length, attention_width, padding;
} Record;

static Record record_of(const Sentence *each) {
    return (Record){each, each->error, each->log_prob, each->length,
                    each->attention ? each->source_length : 0};
}

// Takes the finished sentences, and returns how many bytes `collect` will write for them.
EXPORTED size_t take_finished(Runner *runner, Sentences *taken) {
    eventfd_t count;
    LOCKED(runner) {
        eventfd_read(runner->signal, &count);
        *taken = runner->finished, runner->finished = (Sentences){0}, runner->unannounced_since = 0;
    }
    size_t bytes = 0;
    for (const Sentence *each = taken->first; each; each = each->next)
        bytes += sizeof(Record) + 4l * each->length * (1 + record_of(each).attention_width);
    return bytes;
}

EXPORTED void collect(Sentences *taken, char *bytes) {
    for (Sentence *each; (each = pop_sentence(taken)); free_sentence(each)) {
        const Record record = record_of(each);
        bytes = mempcpy(bytes, &record, sizeof record);
        bytes = mempcpy(bytes, each->tokens, 4 * each->length);
        if (each->attention)
            bytes = mempcpy(bytes, each->attention, 4l * each->length * each->source_length);
    }
}

typedef struct {
    int64_t waiting, running;
    double stalled_seconds;
} Status;

EXPORTED void read_status(Runner *runner, Status *status) {
    *status = (Status){0};
    LOCKED(runner) {
        const double now = seconds_now();
        status->running = runner->running;
        for (Hosted *hosted = runner->models; hosted; hosted = hosted->next)
            status->waiting += hosted->queues[INTERACTIVE].waiting + hosted->queues[BULK].waiting;
        for (Worker *each = runner->workers; each < runner->workers + runner->worker_count; each++)
            if (each->turn_started && now - each->turn_started > status->stalled_seconds)
                status->stalled_seconds = now - each->turn_started;
    }
}

// The rest run on the caller's thread. If it is `alone` among Python's workers, idle ones help it.
#define WITH_TEAM(run)                             \
    Team *team = NULL;                             \
    LOCKED(runner) team = begin_run(runner, alone); \
    const char *error = run;                       \
    LOCKED(runner) end_run(runner, team);          \
    return error

EXPORTED const char *run_encoder(Runner *runner, int alone, const Model *model,
                                 Source *const *sources, int32_t count) {
    WITH_TEAM(encode(model, sources, count, team));
}

EXPORTED const char *run_step(Runner *runner, int alone, const Model *model, const Step *step) {
    WITH_TEAM(take_step(model, step, team));
}

EXPORTED const char *run_graph(Runner *runner, int alone, const Program *program, const Tensor *feeds) {
    WITH_TEAM(run_program(program, feeds, team));
}
