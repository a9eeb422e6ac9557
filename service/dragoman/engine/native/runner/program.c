#include "program.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

const char OUT_OF_MEMORY[] = "out of memory";

// A thread has one set of registers for all programs, and frees it as it ends. The set is on the
// heap: the thread sanitiser cannot see how the C library hands on an ended thread's own storage.
static pthread_key_t owner;

static void free_registers(void *own) {
    for (Register *each = own; each < (Register *)own + REGISTERS; each++) free(each->tensor.data);
    free(own);
}

__attribute__((constructor)) static void create_owner(void) {
    pthread_key_create(&owner, free_registers);
}

static Register *own_registers(void) {
    Register *own = pthread_getspecific(owner);
    if (!own && (own = calloc(REGISTERS, sizeof *own))) pthread_setspecific(owner, own);
    return own;
}

void *allocate(size_t bytes) { return aligned_alloc(64, parts(bytes + 1, 64) * 64); }

void *new_matrix(Call *call, size_t index, int64_t rows, int64_t columns) {
    if (call->error) return NULL;
    Register *output = call->outputs[index];
    const size_t bytes = 4 * rows * columns;
    if (bytes >= output->bytes) {
        free(output->tensor.data);
        output->bytes = 2 * bytes + 1;  // what is never written takes no memory
        output->tensor.data = allocate(output->bytes);
        if (!output->tensor.data) output->bytes = 0, fail(call, OUT_OF_MEMORY);
    }
    output->tensor.shape = (Shape){{rows, columns}};
    return output->tensor.data;
}

const char *run_program(const Program *program, const Tensor *feeds, struct Team *team) {
    Register *own = own_registers();
    if (!own) return OUT_OF_MEMORY;
    Call call = {.team = team};
    const Node *end = program->nodes + program->node_count;
    for (const Node *node = program->nodes; node < end && !call.error; node++) {
        void *inputs[MOST_INPUTS];
        for (int n = 0; n < node->input_count; n++) {
            const int32_t feed = node->inputs[n], in_registers = feed - MOST_FEEDS;
            call.inputs[n] = feed < MOST_FEEDS          ? &feeds[feed]
                             : in_registers < REGISTERS ? &own[in_registers].tensor
                                                        : &program->constants[in_registers - REGISTERS];
            inputs[n] = call.inputs[n]->data;
        }
        for (int n = 0; n < MOST_OUTPUTS; n++) call.outputs[n] = &own[node->outputs[n]];
        node->kernel(&call, inputs);
    }
    return call.error;
}

Tensor result_of(const Program *program, int index) {
    return own_registers()[program->results[index]].tensor;
}

EXPORTED void copy_result(const Program *program, int index, void *copy) {
    const Tensor result = result_of(program, index);
    memcpy(copy, result.data, 4 * result.shape.of[0] * result.shape.of[1]);
}

#define NAMED(kernel) {#kernel, kernel}

EXPORTED Kernel *kernel_named(const char *name) {
    static const struct { const char *name; Kernel *kernel; } all[] = {KERNELS(NAMED)};
    for (size_t n = 0; n < sizeof all / sizeof *all; n++)
        if (!strcmp(all[n].name, name)) return all[n].kernel;
    return NULL;
}
