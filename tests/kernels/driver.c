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

static const Operator *operator;
static char **shared;
static Header input_headers[MOST_INPUTS], output_headers[MOST_OUTPUTS];
static void *inputs[MOST_INPUTS], *outputs[MOST_OUTPUTS];

static Shape shape_of_input(Call *call, size_t index) { return input_headers[index].shape; }

static void *place_of_output(Call *call, size_t index, size_t dimensions, const int64_t *shape) {
    static const int sizes[] = {[FLOAT32] = 4, [INT8] = 1, [INT32] = 4, [INT64] = 8, [FLOAT16] = 2};
    Header *header = &output_headers[index];
    *header = (Header){.dimensions = dimensions, .bytes = sizes[operator->outputs[index]]};
    for (size_t n = 0; n < dimensions; n++) header->bytes *= header->shape.of[n] = shape[n];
    const int input = atoi(shared[index]);
    return outputs[index] = input < 0 ? malloc(header->bytes) : inputs[input];
}

static void give_up(Call *call, const char *message) {
    fputs(message, stderr);
    exit(1);
}

static void last_first(Call *call, void (*task)(void *, size_t), void *job, size_t count) {
    while (count--) task(job, count);
}

#define ADDRESS(operator) &operator

int main(int count, char **arguments) {
    const Operator *operators[] = {OPERATORS(ADDRESS)}, **named = operators;
    while (strcmp((*named)->name, arguments[1])) named++;
    operator = *named, shared = &arguments[2];
    for (int n = 0; fread(&input_headers[n], sizeof(Header), 1, stdin); n++) {
        const size_t bytes = input_headers[n].bytes;
        if (fread(inputs[n] = malloc(bytes), 1, bytes, stdin) != bytes) return 2;
    }
    operator->compute(&(Call){shape_of_input, place_of_output, give_up, last_first}, inputs);
    for (int n = 0; n < count - 2; n++) {
        fwrite(&output_headers[n], sizeof(Header), 1, stdout);
        fwrite(outputs[n], 1, output_headers[n].bytes, stdout);
    }
}
