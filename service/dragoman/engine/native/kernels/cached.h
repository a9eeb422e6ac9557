// Reads and writes the items of a KV cache or an embedding table: int8 or float16, by their size.
#pragma once

#include "operator.h"

// `item_bytes` is a constant wherever it matters, so that no branch is left.
INLINE Floats load_items(const char *items, int64_t index, int item_bytes) {
    return item_bytes == 1 ? load_int8(&items[index]) : load_float16(&items[2 * index]);
}

INLINE void store_items(char *items, int64_t index, Floats x, int item_bytes) {
    item_bytes == 1 ? store_int8(&items[index], nearest(x), 0) : store_float16(&items[2 * index], x);
}
