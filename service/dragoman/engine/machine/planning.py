"""Decides, before anything is loaded, how large the batches can be within the memory there is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.engine.backend import Capacity
from dragoman.engine.graph.layout import LANES, SEATS, Layout, Precision
from dragoman.engine.graph.shortlist import is_worth_a_shortlist
from dragoman.engine.machine import cuda, hardware
from dragoman.engine.settings import Device, EngineSettings
from dragoman.errors import DeviceError
from dragoman.models.manifest import Manifest
from dragoman.models.spec import ModelSpec
from dragoman.models.weights import weight_shapes

MB = 2**20

_GPU_WORKERS = 2  # one has the device while the other does its bookkeeping
_MOST_WORKERS = 16  # beyond this, workers mostly wait for the GIL
_MOST_LONE_WORKER_THREADS = 4  # one sentence's products are too small to share further
# On a GPU each session has a work space of its own. Two run the model. Four more fill, copy and
# read the caches, and each of those needs less than half as much.
_WORK_SPACES = 4


@dataclass(frozen=True)
class ModelPlan:
    layout: Layout
    main: Capacity
    express: Capacity

    @property
    def cache_bytes(self) -> int:
        """The size of one worker's caches."""
        return sum(_cache_bytes(self.layout, batch) for batch in (self.main, self.express))

    @property
    def work_bytes(self) -> int:
        """A generous bound on the tensors alive at once in any one graph."""
        layout, spec = self.layout, self.layout.spec
        per_row = 3 * spec.target_vocabulary_size + 4 * spec.d_ff
        if layout.precision == "float16":  # one CUDA kernel unshares a slot's keys and values
            per_row += layout.source_length * layout.attention_width
        per_token = 4 * spec.d_ff + 2 * layout.planes * layout.attention_width
        per_token += 4 * spec.heads * layout.source_length
        per_token += 8 * layout.attention_width  # attention's padded grid
        tokens = max(self.main.encoder_tokens, layout.target_length)
        return 4 * max(self.main.rows * per_row, tokens * per_token)


@dataclass(frozen=True)
class Plan:
    device: Device
    precision: Precision
    threads: int  # of the native runner
    workers: int  # that search in Python
    lone_worker_threads: int  # for a worker that runs while all others are idle
    models: Sequence[ModelPlan]

    def session_limit(self, model: ModelPlan) -> int:
        """The most that a GPU session may allocate: twice its need, as an arena doubles."""
        return 2 * model.work_bytes + 64 * MB

    @property
    def total_bytes(self) -> int:
        return sum(map(self.bytes_of, self.models))

    def bytes_of(self, model: ModelPlan) -> int:
        if self.device == "cuda":  # the workers take turns, so they share the work space
            work = _WORK_SPACES * self.session_limit(model)
        else:
            work = self.workers * model.work_bytes
        return _weight_bytes(model.layout) + self.workers * model.cache_bytes + work


def make_plan(
    manifests: Sequence[Manifest],
    settings: EngineSettings,
    device: Device,
    precision: Precision,
    *,
    budget: int | None = None,
) -> Plan:
    """The largest batches that are useful and fit. All models shrink together."""
    threads = settings.threads or hardware.usable_cores()
    workers = _GPU_WORKERS if device == "cuda" else min(threads, _MOST_WORKERS)
    layouts = [layout_for(manifest, settings, precision) for manifest in manifests]
    if budget is None:
        budget = memory_budget(settings, device)

    rows = 1024 if device == "cuda" else 64
    while True:
        models = [
            _plan_model(
                layout, max(rows, manifest.search.beam_size), manifest.search.beam_size, device
            )
            for layout, manifest in zip(layouts, manifests, strict=True)
        ]
        lone_threads = 1 if device == "cuda" else min(workers, _MOST_LONE_WORKER_THREADS)
        plan = Plan(device, precision, threads, workers, lone_threads, models)
        if plan.total_bytes <= budget and all(map(_is_addressable, models)):
            return plan
        if rows <= 8:  # the widest beam that the server accepts
            raise DeviceError(
                f"the models need {plan.total_bytes // MB} MB, and {budget // MB} MB may be used: "
                "raise --memory-mb, or lower --segment-tokens, --threads or the number of models"
            )
        rows = rows * 3 // 4 // 8 * 8


def layout_for(manifest: Manifest, settings: EngineSettings, precision: Precision) -> Layout:
    spec = manifest.spec
    source_length = settings.segment_tokens
    target_length = manifest.search.longest_output(source_length)
    if spec.positions == "learned":
        source_length = min(source_length, spec.learned_positions)
        target_length = min(target_length, spec.learned_positions)
    # Both approximations rescale weights, and those that are int8 already would be rounded twice.
    calibrated = precision == "int8" and not manifest.int8_weights
    kernels, saturating = int8_arithmetic(spec, precision, wants_kernels=settings.kernels)
    return Layout(
        spec=spec,
        precision=precision,
        source_length=source_length,
        target_length=target_length,
        int8_cache=calibrated and settings.int8_cache,
        shortlist=calibrated
        and settings.shortlist
        and is_worth_a_shortlist(spec.target_vocabulary_size),
        lexical_shortlist=kernels
        and settings.shortlist
        and manifest.lexical_shortlist
        # Another vocabulary cuts a name into other pieces, which the list would not allow.
        and manifest.source_vocabulary == manifest.target_vocabulary
        and manifest.int8_weights
        and spec.d_model % (4 * LANES) == 0,
        saturating=saturating,
        kernels=kernels,
    )


def int8_arithmetic(
    spec: ModelSpec, precision: Precision, *, wants_kernels: bool = True
) -> tuple[bool, bool]:
    """Say whether a model runs on the kernels here, and whether its products could saturate."""
    if precision != "int8":
        return False, False
    fills_vectors = spec.d_model % LANES == spec.d_ff % LANES == 0
    kernel_set = hardware.kernel_set() if wants_kernels and fills_vectors else None
    return kernel_set is not None, kernel_set == "avx2" or hardware.int8_saturates()


def memory_budget(settings: EngineSettings, device: Device) -> int:
    stated = settings.memory_mb * MB if settings.memory_mb else None
    if device == "cuda":  # the rest is for the driver's own needs, such as captured graphs
        available = int(cuda.free_memory() * 0.85)
        return min(stated or available, available)
    return stated or int((hardware.usable_memory() or 2**33) * 0.75)


def _plan_model(layout: Layout, rows: int, beam_size: int, device: Device) -> ModelPlan:
    def capacity(rows: int) -> Capacity:
        # Fixed shapes have a row for each seat. Otherwise, spare slots let narrow beams fill up.
        slots = -(-rows // SEATS)
        if layout.precision == "float16":
            tokens = 4 * rows if device == "cuda" else 0
            return Capacity(slots * SEATS, slots, max(tokens, 2 * layout.source_length))
        return Capacity(rows, max(slots * 3 // 2, rows // beam_size), 2 * layout.source_length)

    return ModelPlan(layout, capacity(rows), capacity(min(rows, 64 if device == "cuda" else 16)))


def _cache_bytes(layout: Layout, capacity: Capacity) -> int:
    rows, slots = layout.target_cache.entry_bytes, layout.source_cache.entry_bytes
    return capacity.rows * rows + capacity.slots * slots


def _weight_bytes(layout: Layout) -> int:
    """A bound on the loaded weights: each is in up to three graphs, or in float32."""
    parameters = sum(map(math.prod, weight_shapes(layout.spec).values()))
    return 3 * parameters * (1 if layout.precision == "int8" else layout.float_type.itemsize)


def _is_addressable(model: ModelPlan) -> bool:
    """Whether the caches can be indexed with 32 bits, as some CUDA kernels do."""
    return _cache_bytes(model.layout, model.main) // model.layout.cache_type.itemsize < 2**31
