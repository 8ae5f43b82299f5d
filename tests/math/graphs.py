"""cuDNN's backend API, for its tests."""

from dataclasses import dataclass

import numpy as np
from harness import Device
from tensors import TYPES, dnn, handle

GRAPH_TYPES = TYPES | {
    np.int8: "DATA_INT8",
    np.int32: "DATA_INT32",
    np.int64: "DATA_INT64",
    np.bool_: "DATA_BOOLEAN",
}


def node(kind, prefix, **attributes):
    """An attribute is its type and its values. Each part of the API names its own differently."""
    descriptor = dnn.output("BackendCreateDescriptor", f"BACKEND_{kind}_DESCRIPTOR")
    for name, (form, *values) in attributes.items():
        numbers = [dnn.value(it) if isinstance(it, str) else it for it in values]
        others = {"FLOAT": np.float32, "DOUBLE": np.float64, "BOOLEAN": np.bool_}
        dtype = np.int32 if isinstance(values[0], str) else others.get(form, np.int64)
        elements = (len(values), np.array(numbers, dtype))
        dnn.BackendSetAttribute(descriptor, f"ATTR_{prefix}_{name}", f"TYPE_{form}", *elements)
    dnn.BackendFinalize(descriptor)
    return descriptor


def child(*descriptors):
    return ("BACKEND_DESCRIPTOR", *descriptors)


def plan_of(operations):
    graph = node("OPERATIONGRAPH", "OPERATIONGRAPH", OPS=child(*operations))
    choices = node("ENGINEHEUR", "ENGINEHEUR", OPERATION_GRAPH=child(graph))
    first = np.int64([dnn.output("BackendCreateDescriptor", "BACKEND_ENGINECFG_DESCRIPTOR")])
    query = (choices, "ATTR_ENGINEHEUR_RESULTS", "TYPE_BACKEND_DESCRIPTOR", 1, first)
    assert dnn.output("BackendGetAttribute", *query, at=4) == 1
    shared, name = np.int32([-1]), "ATTR_ENGINECFG_SHARED_MEMORY_USED"
    dnn.BackendGetAttribute(first[0], name, "TYPE_INT32", 1, None, shared)
    assert shared == 0, "cudnn-frontend would pass the engine over"
    plan = node("EXECUTION_PLAN", "EXECUTION_PLAN", ENGINE_CONFIG=child(first[0]))
    for descriptor in (graph, choices, *operations):
        dnn.BackendDestroyDescriptor(descriptor)
    return plan


def run_plan(plan, addresses, on=handle, **more):
    ids, pointers = ("INT64", *addresses), ("VOID_PTR", *map(int, addresses.values()))
    pack = node("VARIANT_PACK", "VARIANT_PACK", UNIQUE_IDS=ids, DATA_POINTERS=pointers, **more)
    dnn.BackendExecute(on, plan, pack)


def execute(operations, addresses):
    run_plan(plan_of(operations), addresses)


def packed(shape):
    return [int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]


@dataclass
class Value:
    shape: tuple
    strides: list
    node: tuple
    memory: Device
    offsets: tuple

    def get(self):
        flat = self.memory.get()
        steps = [stride * flat.itemsize for stride in self.strides]
        return np.lib.stride_tricks.as_strided(flat, self.shape, steps)


class Graph:
    """An operation gives a new virtual tensor of floats, unless it has an `out`."""

    def __init__(self):
        self.operations, self.addresses, self.scalars, self.count = [], {}, [], 0

    def tensor(self, shape, dtype=np.float32, strides=None, address=None, **attributes):
        self.count += 1
        strides = list(strides or packed(shape))
        if address is None:
            attributes["IS_VIRTUAL"] = ("BOOLEAN", 1)
        else:
            self.addresses[self.count] = address
        attributes |= {"DIMENSIONS": ("INT64", *shape), "STRIDES": ("INT64", *strides)}
        kind, number = ("DATA_TYPE", GRAPH_TYPES[dtype]), ("INT64", self.count)
        descriptor = node("TENSOR", "TENSOR", UNIQUE_ID=number, DATA_TYPE=kind, **attributes)
        offsets = attributes.get("RAGGED_OFFSET_DESC")
        return Value(tuple(shape), strides, child(descriptor), address, offsets)

    def given(self, values):
        """It keeps the order that its axes have in memory."""
        values = values.copy("K")
        strides = [stride // values.itemsize for stride in values.strides]
        return self.tensor(values.shape, values.dtype.type, strides, Device(values.ravel("K")))

    def output(self, shape, dtype=np.float32):
        return self.given(np.full(shape, 77, dtype))

    def scalar(self, number, rank=4):
        self.scalars.append(value := np.float32([number]))
        flag = ("BOOLEAN", 1)
        return self.tensor([1] * rank, address=value.ctypes.data, IS_BY_VALUE=flag)

    def add(self, kind, **attributes):
        """A tensor that is None is left out."""
        given = {name: getattr(it, "node", it) for name, it in attributes.items() if it is not None}
        self.operations.append(node(f"OPERATION_{kind}", f"OPERATION_{kind}", **given))

    def apply(self, mode, *operands, out=None, dtype=np.float32, **settings):
        out = out or self.tensor(np.broadcast_shapes(*(it.shape for it in operands)), dtype)
        kind = ("POINTWISE_MODE", f"POINTWISE_{mode}")
        options = child(node("POINTWISE", "POINTWISE", MODE=kind, **settings))
        names = ("DXDESC", "XDESC", "DYDESC") if "BWD" in mode else ("YDESC", "XDESC", "BDESC")
        tensors = dict(zip((*names, "TDESC"), (out, *operands), strict=False))
        self.add("POINTWISE", PW_DESCRIPTOR=options, **tensors)
        return out

    def index(self, x, axis):
        return self.apply("GEN_INDEX", x, dtype=np.int32, AXIS=("INT64", axis))

    def multiply(self, a, b, m=None, n=None, k=None, out=None, padding=0):
        batch = np.maximum(a.shape[:-2], b.shape[:-2]).astype(int)
        out = out or self.tensor((*batch, a.shape[-2], b.shape[-1]))
        options = child(node("MATMUL", "MATMUL", PADDING_VALUE=("DOUBLE", padding)))
        lengths = {"GEMM_M_OVERRIDE_DESC": m, "GEMM_N_OVERRIDE_DESC": n, "GEMM_K_OVERRIDE_DESC": k}
        self.add("MATMUL", ADESC=a, BDESC=b, CDESC=out, DESC=options, **lengths)
        return out

    def reduce(self, operator, x, out=None):
        """Each row, unless `out` says otherwise."""
        out = out or self.tensor((*x.shape[:-1], 1))
        kind = ("REDUCTION_OPERATOR_TYPE", f"REDUCE_TENSOR_{operator}")
        options = child(node("REDUCTION", "REDUCTION", OPERATOR=kind))
        self.add("REDUCTION", XDESC=x, YDESC=out, DESC=options)
        return out

    def reshape(self, x, out):
        self.add("RESHAPE", XDESC=x, YDESC=out)
        return out

    def transpose(self, x):
        shape, strides = ([*it[:-2], it[-1], it[-2]] for it in (x.shape, x.strides))
        return self.reshape(x, self.tensor(shape, strides=strides))

    def draw(self, chance, seed, offset, out):
        kind = ("RNG_DISTRIBUTION", "RNG_DISTRIBUTION_BERNOULLI")
        options = node(
            "RNG", "RNG", DISTRIBUTION=kind, BERNOULLI_DIST_PROBABILITY=("DOUBLE", chance)
        )
        self.add("RNG", YDESC=out, SEED=seed, OFFSET_DESC=offset, DESC=child(options))
        return out

    def plan(self):
        return plan_of(self.operations[::-1])

    def run(self):
        run_plan(self.plan(), self.addresses)
