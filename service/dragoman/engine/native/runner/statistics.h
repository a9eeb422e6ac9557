// What is counted for a model. engine/statistics.py owns this memory, and has the same structures.
#pragma once

enum { BUCKETS = 16 };

typedef struct {
    double bounds[BUCKETS];  // rising, and the last is infinite
    double counts[BUCKETS], total;
} Histogram;

typedef struct {
    Histogram wait_seconds, encoder_seconds, step_seconds, occupancy;
    double source_tokens, target_tokens, finished, failed;
} Statistics;

static inline void observe(Histogram *histogram, double value) {
    int bucket = 0;
    while (value > histogram->bounds[bucket]) bucket++;
    histogram->counts[bucket]++;
    histogram->total += value;
}
