// A worker's loop: choose a batch, admit, encode, step, retire. When idle, it helps another.
#include <math.h>
#include <sys/eventfd.h>
#include <time.h>

#include "runner.h"

// Interactive work gets this many times the time that bulk work gets.
static const double WEIGHTS[PRIORITIES] = {[INTERACTIVE] = 4, [BULK] = 1};

// Each visit of the event loop costs a worker its core and its cache. So finished sentences wait
// until they are a fair share of those still running, or for this long.
enum { ANNOUNCED_SHARE = 4 };
static const double LONGEST_HOLD_SECONDS = 0.01;

static const double LINGER_SECONDS = 300e-6;  // a beam search's bookkeeping between two steps

typedef struct {
    Hosted *hosted;
    Queue *queue;
    Batch *batch;
    double weight;
} Turn;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

// Of the worker's batches that have work, the one that has used least time, by weight.
static Turn choose_turn(Worker *worker) {
    Turn best = {0};
    for (Hosted *hosted = worker->runner->models; hosted; hosted = hosted->next)
        for (int priority = 0; priority < PRIORITIES; priority++) {
            Queue *queue = &hosted->queues[priority];
            Batch *batch = &queue->batches[worker->number];
            const int has_work = batch->rows || allowance(queue, batch) > 0;
            if (has_work && (!best.batch || batch->used < best.batch->used))
                best = (Turn){hosted, queue, batch, WEIGHTS[priority]};
        }
    // A batch that was idle has saved nothing up.
    if (best.batch) worker->clock = fmax(worker->clock, best.batch->used);
    return best;
}

static void announce_finished(Runner *runner, double now) {
    if (!runner->unannounced_since) return;
    const int are_many = runner->finished.count * ANNOUNCED_SHARE >= runner->running;
    if (are_many || now - runner->unannounced_since > LONGEST_HOLD_SECONDS) {
        runner->unannounced_since = 0;
        eventfd_write(runner->signal, 1);
    }
}

static void hand_over(Runner *runner, Hosted *hosted, Sentences *done, double now) {
    if (done->count && !runner->finished.count) runner->unannounced_since = now;
    for (Sentence *each; (each = pop_sentence(done));) {
        if (each->error) hosted->statistics->failed++;
        else if (!each->cancelled) {
            const int has_ended = each->tokens[each->length - 1] == hosted->model->end_id;
            hosted->statistics->finished++;
            hosted->statistics->target_tokens += each->length - has_ended;
        }
        append_sentence(&runner->finished, each);
    }
}

static void take_turn(Worker *worker, Turn turn) {
    Runner *runner = worker->runner;
    Statistics *statistics = turn.hosted->statistics;
    const Model *model = turn.hosted->model;
    Batch *batch = turn.batch;

    const double started = worker->turn_started = seconds_now();
    admit(turn.queue, batch);
    for (int32_t row = batch->encoded; row < batch->rows; row++, runner->running++)
        observe(&statistics->wait_seconds, started - batch->sentences[row]->submitted_at);
    if (turn.queue->waiting) pthread_cond_signal(&runner->has_work);
    Team *team = begin_run(runner, !turn.queue->waiting);
    turn.hosted->in_turn++;
    pthread_mutex_unlock(&runner->lock);

    const int32_t rows = batch->rows, tokens = encode_admitted(model, batch, team);
    const double encoded = seconds_now();
    step_batch(model, batch, team);
    Sentences done = {0};
    retire(model, batch, &done);
    const double ended = seconds_now();

    pthread_mutex_lock(&runner->lock);
    end_run(runner, team);
    if (!--turn.hosted->in_turn) pthread_cond_broadcast(&runner->turn_ended);
    turn.queue->running -= done.count, runner->running -= done.count;
    batch->used = worker->clock + (ended - started) / turn.weight;
    worker->turn_started = 0;

    if (tokens) observe(&statistics->encoder_seconds, encoded - started);
    statistics->source_tokens += tokens;
    observe(&statistics->step_seconds, ended - encoded);
    observe(&statistics->occupancy, (double)rows / turn.queue->rows);
    hand_over(runner, turn.hosted, &done, ended);
    announce_finished(runner, ended);
}

static void drop_cancelled(Runner *runner) {
    for (Hosted *hosted = runner->models; hosted; hosted = hosted->next)
        for (int priority = 0; priority < PRIORITIES; priority++) {
            Sentences cancelled = {0};
            withdraw(&hosted->queues[priority], 0, &cancelled);
            hand_over(runner, hosted, &cancelled, seconds_now());
        }
}

Team *begin_run(Runner *runner, int may_lead) {
    if (runner->busy++ || !may_lead || runner->worker_count == 1) return NULL;
    runner->team_is_led = 1;
    const int32_t helpers = smaller(runner->worker_count, TEAM_SIZE) - 1;
    for (int32_t n = __builtin_popcount(runner->members); n < helpers; n++)
        pthread_cond_signal(&runner->has_work);
    return &runner->team;
}

void end_run(Runner *runner, Team *team) {
    runner->busy--;
    if (team) runner->team_is_led = 0;
}

// Stays until new work is submitted, or the team has had no leader for a while.
static void join_team(Runner *runner, int member) {
    const unsigned submissions = runner->submissions;
    runner->members |= 1u << member;
    pthread_mutex_unlock(&runner->lock);
    double leave_at = INFINITY;
    for (unsigned round = 0; runner->submissions == submissions; round++) {
        if (help(&runner->team, member)) round = 0;
        if (runner->team_is_led) leave_at = INFINITY;
        else if (leave_at == INFINITY) leave_at = seconds_now() + LINGER_SECONDS;
        else if (seconds_now() > leave_at) break;
        relax(round);
    }
    pthread_mutex_lock(&runner->lock);
    runner->members &= ~(1u << member);
}

static void idle(Runner *runner) {
    announce_finished(runner, seconds_now());
    const int member = __builtin_ctz(~(runner->members | 1));
    const int is_needed = runner->team_is_led && runner->busy == 1;
    if (is_needed && member < smaller(runner->worker_count, TEAM_SIZE)) join_team(runner, member);
    else pthread_cond_wait(&runner->has_work, &runner->lock);
}

void *work(void *own) {
    Worker *worker = own;
    Runner *runner = worker->runner;
    pthread_mutex_lock(&runner->lock);
    while (!runner->stopping) {
        if (atomic_exchange(&runner->has_cancellations, 0)) drop_cancelled(runner);
        const Turn turn = choose_turn(worker);
        turn.batch ? take_turn(worker, turn) : idle(runner);
    }
    pthread_mutex_unlock(&runner->lock);
    return NULL;
}
