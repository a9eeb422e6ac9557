// The runner: threads that admit, encode, step and retire greedy sentences, without Python.
//
// workers.c has the threads' loop, and interface.c all that runner.py calls.
#pragma once

#include <pthread.h>

#include "queue.h"
#include "statistics.h"
#include "team.h"

enum { INTERACTIVE, BULK, PRIORITIES };

typedef struct Hosted {
    struct Hosted *next;
    const Model *model;
    Statistics *statistics;
    Queue queues[PRIORITIES];
    int32_t in_turn;  // workers that are using it
} Hosted;

typedef struct {
    struct Runner *runner;
    pthread_t thread;
    int32_t number;
    double clock;         // the most time, by weight, that a batch had used as its turn began
    double turn_started;  // 0 between turns
} Worker;

// The lock guards all that is not atomic, but for a batch during its worker's turn.
typedef struct Runner {
    Team team;
    pthread_mutex_t lock;
    pthread_cond_t has_work, turn_ended;
    Hosted *models;
    Sentences finished;
    double unannounced_since;  // 0 if the event loop has been told of all that are finished
    int signal;                // an eventfd, which the event loop watches
    int32_t busy, running;     // threads in a run, Python's included; and sentences in a batch
    unsigned members;          // a bit for each place in the team that a helper holds
    atomic_int team_is_led, has_cancellations, stopping;
    atomic_uint submissions;
    int32_t worker_count;
    Worker workers[];
} Runner;

double seconds_now(void);
void *work(void *worker);

// With the lock held, around any run. The team is NULL unless all other cores are idle.
Team *begin_run(Runner *runner, int may_lead);
void end_run(Runner *runner, Team *team);
