// Runs one operator without ONNX Runtime, so that an emulator can run it for another CPU.
//
// It reads tensors from standard input, and writes the outputs likewise: the number of dimensions,
// four sizes and the number of bytes, each as an int64, and then the bytes. The arguments are the
// operator's name, and for each output the input whose memory it shares, or -1.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "operator.h"

typedef struct {
    int64_t dimensions;
    Shape shape;
    int64_t bytes;
} Header;

struct Call {
    const Operator *operator;
    char **shared;
    Header input_headers[MOST_INPUTS], output_headers[MOST_OUTPUTS];
    void *inputs[MOST_INPUTS], *outputs[MOST_OUTPUTS];
};

Shape input_shape(Call *call, size_t index) { return call->input_headers[index].shape; }

void *new_output(Call *call, size_t index, size_t dimensions, const int64_t *shape) {
    static const int sizes[] = {[FLOAT32] = 4, [INT8] = 1, [INT32] = 4, [INT64] = 8, [FLOAT16] = 2};
    Header *header = &call->output_headers[index];
    *header = (Header){.dimensions = dimensions, .bytes = sizes[call->operator->outputs[index]]};
    for (size_t n = 0; n < dimensions; n++) header->bytes *= header->shape.of[n] = shape[n];
    const int shared = atoi(call->shared[index]);
    return call->outputs[index] = shared < 0 ? malloc(header->bytes) : call->inputs[shared];
}

void fail(Call *call, const char *message) {
    fputs(message, stderr);
    exit(1);
}

void in_parallel(Call *call, void (*task)(void *, size_t), void *job, size_t count) {
    while (count--) task(job, count);
}

#define ADDRESS(operator) &operator

int main(int count, char **arguments) {
    const Operator *operators[] = {OPERATORS(ADDRESS)}, **named = operators;
    while (strcmp((*named)->name, arguments[1])) named++;
    Call call = {*named, &arguments[2]};
    for (int n = 0; fread(&call.input_headers[n], sizeof(Header), 1, stdin); n++) {
        const size_t bytes = call.input_headers[n].bytes;
        if (fread(call.inputs[n] = malloc(bytes), 1, bytes, stdin) != bytes) return 2;
    }
    call.operator->compute(&call, call.inputs);
    for (int n = 0; n < count - 2; n++) {
        fwrite(&call.output_headers[n], sizeof(Header), 1, stdout);
        fwrite(call.outputs[n], 1, call.output_headers[n].bytes, stdout);
    }
}
