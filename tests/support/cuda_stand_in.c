/* Enough of NVIDIA's libraries for ONNX Runtime to believe in a GPU. Memory is the host's, and
   kernels do nothing. Every function that is not here is generated to return success. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long setting(const char *name, long otherwise) {
    const char *value = getenv(name);
    return value ? atol(value) : otherwise;
}

static int major(void) { return setting("STAND_IN_CAPABILITY", 80) / 10; }
static int minor(void) { return setting("STAND_IN_CAPABILITY", 80) % 10; }

/* The beginning of cudaDeviceProp. */
struct properties {
    char name[256], identity[32];
    size_t memory, shared_memory;
    int registers, warp;
    size_t pitch;
    int threads_per_block, block[3], grid[3];
    size_t constant_memory;
    int major, minor;
    size_t alignments[2];
    int processors;
};

int cudaGetDeviceProperties(struct properties *p, int device) {
    *p = (struct properties){
        .name = "Stand-in", .memory = 8UL << 30, .shared_memory = 49152, .warp = 32,
        .threads_per_block = 1024, .block = {1024, 1024, 64}, .grid = {1 << 30, 65535, 65535},
        .major = major(), .minor = minor(), .processors = 64};
    return 0;
}

int cudaGetDeviceCount(int *count) { *count = 1; return 0; }
int cudaGetDevice(int *device) { *device = 0; return 0; }
int cudaDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 75 ? major() : attribute == 76 ? minor() : attribute == 16 ? 64 : 163840;
    return 0;
}
int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks) { *blocks = 1; return 0; }
int cudaStreamIsCapturing(void *stream, int *status) { *status = 0; return 0; }
int cudaStreamCreateWithFlags(void **stream) { *stream = malloc(1); return 0; }
int cublasCreate_v2(void **handle) { *handle = malloc(1); return 0; }
int cublasLtCreate(void **handle) { *handle = malloc(1); return 0; }
int cudnnCreate(void **handle) { *handle = malloc(1); return 0; }
int cudnnSetStream(void) { return 0; }
size_t cudnnGetVersion(void) { return 92000; }
int cudnnDestroy(void) { return 0; }
int cudaStreamEndCapture(void *stream, void **graph) { *graph = malloc(1); return 0; }
int cudaGraphInstantiate(void **executable) {
    *executable = malloc(1);
    fputs("stand-in: captured\n", stderr);
    return 0;
}
int cudaGraphLaunch(void) { fputs("stand-in: replayed\n", stderr); return 0; }

/* Each library is built from this file. A unique symbol gives them one count between them. */
size_t allocated;
__asm__(".type allocated, @gnu_unique_object");
int cudaMalloc(void **memory, size_t size) {
    if (allocated + size > (size_t)setting("STAND_IN_ALLOCATABLE_MB", 1 << 20) << 20) return 2;
    *memory = calloc(1, size);
    allocated += malloc_usable_size(*memory);
    return 0;
}
int cudaMallocHost(void **memory, size_t size) { *memory = calloc(1, size); return 0; }
int cudaFree(void *memory) { allocated -= malloc_usable_size(memory); free(memory); return 0; }
int cudaMemcpy(void *to, const void *from, size_t size) { memmove(to, from, size); return 0; }
int cudaMemcpyAsync(void *to, const void *from, size_t size) { return cudaMemcpy(to, from, size); }
const char *cudaGetErrorString(int error) { return error == 2 ? "out of memory" : "error"; }

int cuInit(void) { return setting("STAND_IN_INIT_STATUS", 0); }
int cuDeviceGet(int *device) { *device = 0; return 0; }
int cuDeviceGetName(char *name) { strcpy(name, "Stand-in"); return 0; }
int cuDriverGetVersion(int *version) { *version = setting("STAND_IN_DRIVER", 13000); return 0; }
int cuDeviceGetAttribute(int *value, int attribute) {
    *value = attribute == 75 ? major() : minor();
    return 0;
}
int cuDevicePrimaryCtxRetain(void) { return setting("STAND_IN_CONTEXT_STATUS", 0); }
int cuMemGetInfo_v2(size_t *available, size_t *total) {
    *total = 8UL << 30;
    *available = *total - allocated;
    return 0;
}
int cudaMemGetInfo(size_t *available, size_t *total) { return cuMemGetInfo_v2(available, total); }
int cuMemGetInfo(size_t *available, size_t *total) { return cuMemGetInfo_v2(available, total); }
int cuMemAlloc(void **memory, size_t size) { return cudaMalloc(memory, size); }
int cuMemFree(void *memory) { return cudaFree(memory); }

/* NVIDIA's Python bindings find every function through this one. */
static int succeed(void) { return 0; }
int cuGetProcAddress_v2(const char *name, void **function) {
    void *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    *function = found ? found : (void *)succeed;
    return 0;
}

/* A kernel's constants, such as the shared memory that it needs. */
int cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset, int kind) {
    __builtin_memset(to, 0, bytes);
    return 0;
}
