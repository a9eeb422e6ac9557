// Lets idle threads help a busy one with its kernels, so that a lone sentence uses several cores.
//
// The leader posts a kernel's tasks in shares, and whoever comes first claims a share. So it never
// waits for a helper to arrive, and a helper may leave between any two shares.
#pragma once

#include <stdatomic.h>

#include "program.h"

enum { TEAM_SIZE = 4 };  // one sentence's products are too small to share further

typedef struct Team {
    _Alignas(64) atomic_uint unclaimed;  // a bit for each share
    void (*task)(void *job, size_t number);
    void *job;
    size_t tasks, shares;
    _Alignas(64) atomic_uint finished;  // shares
} Team;

// Works on posted shares as member 1 to TEAM_SIZE - 1. Returns whether there were any.
int help(Team *team, int member);

// One round of waiting in a loop. After a moment, it lets other threads have the core.
void relax(unsigned round);
