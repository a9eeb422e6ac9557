// Runs one kernel as a program of its own, so that an emulator can run it for another CPU.
//
// The arguments are the kernel's name and its number of outputs. It reads tensors from standard
// input, each a header and its bytes. It writes the outputs likewise, and then the caches.
#include <stdio.h>
#include <stdlib.h>

#include "runner/program.h"

typedef struct {
    Shape shape;
    int64_t bytes;
    int64_t is_cache;  // the kernel then gets the address of each row
} Header;

Kernel *kernel_named(const char *name);

static void write_tensor(Header header, const void *data) {
    fwrite(&header, sizeof header, 1, stdout);
    fwrite(data, 1, header.bytes, stdout);
}

int main(int count, char **arguments) {
    Header headers[MOST_INPUTS];
    char *data[MOST_INPUTS];
    Tensor feeds[MOST_INPUTS];
    Node node = {kernel_named(arguments[1]), .outputs = {0, 1, 2}};
    for (int n = 0; n < MOST_INPUTS && fread(&headers[n], sizeof(Header), 1, stdin); n++) {
        const int64_t bytes = headers[n].bytes, rows = headers[n].shape.of[0];
        if (fread(data[n] = allocate(bytes), 1, bytes, stdin) != bytes) return 2;
        feeds[n] = (Tensor){headers[n].is_cache ? calloc(rows, 8) : data[n], headers[n].shape};
        for (int64_t row = 0; headers[n].is_cache && row < rows; row++)
            ((char **)feeds[n].data)[row] = data[n] + row * (bytes / rows);
        node.inputs[node.input_count++] = n;
    }

    const Program program = {&node, NULL, 1, {0, 1, 2}};
    const char *error = run_program(&program, feeds, NULL);
    if (error) return fputs(error, stderr), 1;
    for (int n = 0; n < atoi(arguments[2]); n++) {
        const Tensor output = result_of(&program, n);
        write_tensor((Header){output.shape, 4 * output.shape.of[0] * output.shape.of[1]}, output.data);
    }
    for (int n = 0; n < node.input_count; n++)
        if (headers[n].is_cache) write_tensor(headers[n], data[n]);
}
