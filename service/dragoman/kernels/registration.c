// Offers the kernels to ONNX Runtime as the operators of the domain "dragoman".
//
// Its wheels carry no headers, and need not: its C API is a table of functions that only ever
// grows, so a function's place in version 17 is its place for good.
#include "operator.h"

enum { API_VERSION = 17, FAILURE = 1, VARIADIC = 2 };

typedef void *Status;  // NULL means success

// Each member of the union lies over the table at its place.
#define AT(place, member) struct { void *before_##place[place]; member; }
typedef union {
    Status (*create_status)(int code, const char *message);
    AT(26, Status (*create_domain)(const char *name, void **domain));
    AT(27, Status (*add_to_domain)(void *domain, const void *operator));
    AT(28, Status (*add_domain)(void *options, void *domain));
    AT(51, Status (*tensor_data)(void *tensor, void **data));
    AT(62, Status (*dimensions)(const void *description, int64_t *shape, size_t most));
    AT(65, Status (*describe)(const void *tensor, void **description));
    AT(88, Status (*input_count)(const void *context, size_t *count));
    AT(90, Status (*input)(const void *context, size_t index, void **tensor));
    AT(91, Status (*output)(void *context, size_t index, const int64_t *, size_t, void **tensor));
    AT(99, void (*release_description)(void *description));
    AT(274, Status (*parallel_for)(const void *, void (*)(void *, size_t), size_t, size_t, void *));
} Api;

typedef struct {
    const Api *(*get_api)(uint32_t version);
} ApiBase;

// ONNX Runtime's OrtCustomOp, with our own description after it.
typedef struct Entry Entry;
struct Entry {
    uint32_t version;
    void *old_create;
    const char *(*name)(const Entry *);
    const char *(*provider)(const Entry *);
    Type (*input_type)(const Entry *, size_t);
    size_t (*input_count)(const Entry *);
    Type (*output_type)(const Entry *, size_t);
    size_t (*output_count)(const Entry *);
    void *old_compute;
    void (*destroy)(const Operator *);
    int (*input_kind)(const Entry *, size_t);
    int (*output_kind)(const Entry *, size_t);
    int (*input_memory)(const Entry *, size_t);
    int (*fewest_variadic_inputs)(const Entry *);
    int (*variadic_inputs_are_alike)(const Entry *);
    void *variadic_outputs[2];
    Status (*create)(const Entry *, const Api *, const void *node, const Operator **);
    Status (*compute)(const Operator *, void *context);
    void *shapes_and_versions[3];
    const Operator *operator;
};

typedef struct {
    Call call;
    void *context;
    Status status;
} RuntimeCall;

static const Api *api;

static Shape shape_of_input(Call *any, size_t index) {
    RuntimeCall *call = (RuntimeCall *)any;
    Shape shape = {0};
    void *tensor, *description;
    if (!call->status) call->status = api->input(call->context, index, &tensor);
    if (!call->status) call->status = api->describe(tensor, &description);
    if (call->status) return shape;
    call->status = api->dimensions(description, shape.of, MOST_DIMENSIONS);
    api->release_description(description);
    return shape;
}

static void *place_of_output(Call *any, size_t index, size_t dimensions, const int64_t *shape) {
    RuntimeCall *call = (RuntimeCall *)any;
    void *tensor = NULL, *data = NULL;
    if (!call->status) call->status = api->output(call->context, index, shape, dimensions, &tensor);
    if (!call->status) call->status = api->tensor_data(tensor, &data);
    return data;
}

static void fail_run(Call *any, const char *message) {
    RuntimeCall *call = (RuntimeCall *)any;
    if (!call->status) call->status = api->create_status(FAILURE, message);
}

static void on_threads(Call *any, void (*task)(void *, size_t), void *job, size_t count) {
    RuntimeCall *call = (RuntimeCall *)any;
    if (call->status) return;
    if (count == 1) task(job, 0);
    else call->status = api->parallel_for(call->context, task, count, 0, job);
}

static size_t count_types(const Type *types, size_t most) {
    size_t count = 0;
    while (count < most && types[count]) count++;
    return count;
}

static Status compute(const Operator *operator, void *context) {
    RuntimeCall call = {{shape_of_input, place_of_output, fail_run, on_threads}, context};
    size_t count;
    if ((call.status = api->input_count(context, &count))) return call.status;
    void *tensor, *inputs[count];
    for (size_t index = 0; index < count; index++) {
        if ((call.status = api->input(context, index, &tensor))) return call.status;
        if ((call.status = api->tensor_data(tensor, &inputs[index]))) return call.status;
    }
    operator->compute(&call.call, inputs);
    return call.status;
}

// Kernels have no state, so all nodes of a kind share their description.
static Status create(const Entry *entry, const Api *_api, const void *_node, const Operator **out) {
    *out = entry->operator;
    return NULL;
}
static void destroy(const Operator *_operator) {}

static const char *name(const Entry *entry) { return entry->operator->name; }
static const char *on_the_cpu(const Entry *_entry) { return NULL; }
static int input_kind(const Entry *entry, size_t at) {
    return entry->operator->inputs[at] == ANY ? VARIADIC : 0;
}
static Type input_type(const Entry *entry, size_t at) {
    return input_kind(entry, at) == VARIADIC ? 0 : entry->operator->inputs[at];  // 0 is "undefined"
}
static Type output_type(const Entry *entry, size_t at) { return entry->operator->outputs[at]; }
static size_t input_count(const Entry *entry) {
    return count_types(entry->operator->inputs, MOST_INPUTS);
}
static size_t output_count(const Entry *entry) {
    return count_types(entry->operator->outputs, MOST_OUTPUTS);
}
static int the_default(const Entry *_entry, size_t _at) { return 0; }
static int one(const Entry *_entry) { return 1; }
static int no(const Entry *_entry) { return 0; }

#define ENTRY(description)                                                                    \
    {.version = API_VERSION, .operator = &description, .name = name, .provider = on_the_cpu,  \
     .input_type = input_type, .input_count = input_count, .output_type = output_type,        \
     .output_count = output_count, .input_kind = input_kind, .output_kind = the_default,      \
     .fewest_variadic_inputs = one, .variadic_inputs_are_alike = no,                          \
     .input_memory = the_default, .create = create, .compute = compute, .destroy = destroy}

static const Entry entries[] = {OPERATORS(ENTRY)};

// The domain is never released: it is a few pointers, and must outlive the session.
__attribute__((visibility("default")))
Status RegisterCustomOps(void *options, const ApiBase *base) {
    api = base->get_api(API_VERSION);
    void *domain;
    Status status = api->create_domain("dragoman", &domain);
    for (size_t index = 0; !status && index < sizeof entries / sizeof *entries; index++)
        status = api->add_to_domain(domain, &entries[index]);
    return status ? status : api->add_domain(options, domain);
}
