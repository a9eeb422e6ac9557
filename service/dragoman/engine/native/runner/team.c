#include "team.h"

#include <sched.h>

enum { MOST_SHARES = 16, ROUNDS_BETWEEN_YIELDS = 128 };

// Each member starts at a place of its own, so step after step it gets the same weights, which stay
// in its core's cache. Even members take the lowest share that is left, and odd ones the highest.
static int next_share(unsigned unclaimed, int member) {
    const unsigned lower = unclaimed & ((1 << MOST_SHARES / 2) - 1), upper = unclaimed - lower;
    const unsigned own = member == 2 && upper ? upper : member == 3 && lower ? lower : unclaimed;
    return member % 2 ? 31 - __builtin_clz(own) : __builtin_ctz(own);
}

int help(Team *team, int member) {
    unsigned done = 0, unclaimed;
    while ((unclaimed = atomic_load_explicit(&team->unclaimed, memory_order_relaxed))) {
        const int share = next_share(unclaimed, member);
        if (!(atomic_fetch_and(&team->unclaimed, ~(1u << share)) & 1u << share)) continue;
        // The leader now waits for this share, so the job stays as it is.
        const size_t stop = team->tasks * (share + 1) / team->shares;
        for (size_t task = team->tasks * share / team->shares; task < stop; task++)
            team->task(team->job, task);
        done++;
    }
    if (done) atomic_fetch_add(&team->finished, done);
    return done > 0;
}

void relax(unsigned round) {
    if (round % ROUNDS_BETWEEN_YIELDS == ROUNDS_BETWEEN_YIELDS - 1) sched_yield();
#ifdef __aarch64__
    __asm__ volatile("yield");
#else
    __builtin_ia32_pause();
#endif
}

void in_parallel(Call *call, void (*task)(void *, size_t), void *job, size_t count) {
    Team *team = call->team;
    if (call->error) return;
    if (!team || count < 2) {
        for (size_t number = 0; number < count; number++) task(job, number);
        return;
    }
    const size_t shares = smaller(count, MOST_SHARES);
    team->task = task, team->job = job, team->tasks = count, team->shares = shares;
    atomic_store_explicit(&team->finished, 0, memory_order_relaxed);
    atomic_store_explicit(&team->unclaimed, (1u << shares) - 1, memory_order_release);
    help(team, 0);
    for (unsigned round = 0; atomic_load(&team->finished) < shares; round++) relax(round);
}
