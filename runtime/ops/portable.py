"""The ops whose kernels keep to what CuPy shares with NumPy, and so can run on a GPU.

A *host argument* is one that a kernel reads or makes as Python numbers, such as a
shape, an axis or a count. It is a NumPy array wherever the kernel runs.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence

from runtime import dtypes
from runtime.ir import Spec
from runtime.ops.registry import OpDef

ELEMENTWISE = frozenset(
    """Add AddV2 AddN Sub Mul RealDiv DivNoNan Maximum Minimum SquaredDifference Pow Neg
    Abs Sign Square Sqrt Rsqrt Reciprocal Inv Exp Expm1 Log Log1p Sin Cos Tanh Sigmoid
    Floor Ceil Round Rint IsFinite IsInf IsNan Less LessEqual Greater GreaterEqual Equal
    NotEqual LogicalAnd LogicalOr LogicalNot Select SelectV2 Cast ClipByValue Div
    FloorDiv FloorMod MulNoNan Xlogy Xlog1py Xdivy BiasAdd Relu Relu6 Elu Selu Softplus
    Softsign LeakyRelu ReluGrad Relu6Grad EluGrad SeluGrad SoftplusGrad SoftsignGrad
    LeakyReluGrad TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad InvGrad
    ZerosLike OnesLike Erf Erfc Tan Asin Acos Atan Atan2 Sinh Cosh Asinh Acosh
    Atanh""".split()
)
MEASURES = frozenset({"Shape", "ShapeN", "Size", "Rank"})  # read no element

# From the names of host arguments to the ops that have them.
_BY_HOST_ARGUMENTS = {
    "": """Const Placeholder PlaceholderWithDefault FakeParam Identity IdentityN Snapshot
        StopGradient PreventGradient EnsureShape Squeeze Pack Unpack MatMul BatchMatMul
        BatchMatMulV2 Einsum Softmax LogSoftmax SoftmaxCrossEntropyWithLogits L2Loss
        SparseSoftmaxCrossEntropyWithLogits BiasAddGrad Conv2D Conv3D DepthToSpace
        SpaceToDepth DepthwiseConv2dNative MaxPool MaxPoolGrad MaxPoolGradGrad AvgPool
        MaxPool3D MaxPool3DGrad MaxPool3DGradGrad AvgPool3D FusedBatchNorm
        FusedBatchNormV2 FusedBatchNormV3 FusedBatchNormGrad FusedBatchNormGradV2
        FusedBatchNormGradV3 BatchNormWithGlobalNormalization LRN LRNGrad Gather GatherNd
        TensorScatterUpdate TensorScatterAdd ResizeBilinearGrad Where Unique TopK Conj
        Real Imag ComplexAbs VarHandleOp VariableV2 Variable If StatelessIf While
        StatelessWhile PartitionedCall StatefulPartitionedCall""",
    "shape": "Reshape BroadcastTo ScatterNd RandomUniform RandomStandardNormal TruncatedNormal",
    "shape minval maxval": "RandomUniformInt",
    "dims": "Fill",
    "dim": "ExpandDims",
    "perm": "Transpose",
    "axis": "ConcatV2 GatherV2 ReverseV2 Cumsum Cumprod",
    "concat_dim": "Concat",
    "split_dim size_splits": "Split SplitV",
    "multiples": "Tile",
    "paddings crops block_shape": "Pad PadV2 SpaceToBatchND BatchToSpaceND",
    "shape begin end strides": """StridedSlice StridedSliceGrad StridedSliceAssign
        ResourceStridedSliceAssign""",
    "begin size": "Slice",
    "size": "ResizeBilinear ResizeNearestNeighbor",
    "crop_size": "CropAndResize",
    "reduction_indices": "Sum Mean Prod Max Min All Any",
    "dimension": "ArgMax ArgMin",
    "k": "TopKV2",
    "depth": "OneHot",
    "num_segments": "UnsortedSegmentSum",
    "num_samples": "Multinomial",
    "start limit delta": "Range",
    "input_sizes": """Conv2DBackpropInput Conv3DBackpropInputV2
        DepthwiseConv2dNativeBackpropInput""",
    "filter_sizes": """Conv2DBackpropFilter Conv3DBackpropFilterV2
        DepthwiseConv2dNativeBackpropFilter""",
    "orig_input_shape": "AvgPoolGrad AvgPool3DGrad",
    "output": "VariableShape",
    "is_initialized": "VarIsInitializedOp IsVariableInitialized",
    "element_shape max_num_elements num_elements index indices leading_dims lengths"
    " length size": """EmptyTensorList TensorListReserve TensorListPushBack
        TensorListPopBack TensorListSetItem TensorListGetItem TensorListStack
        TensorListFromTensor TensorListGather TensorListScatterIntoExistingList
        TensorListConcatV2 TensorListSplit TensorListLength TensorListResize
        TensorListElementShape""",
    "size max_size index indices lengths flow flow_in flow_out": """TensorArrayV3
        TensorArrayGradV3 TensorArrayReadV3 TensorArrayWriteV3 TensorArrayGatherV3
        TensorArrayScatterV3 TensorArrayConcatV3 TensorArraySplitV3 TensorArraySizeV3
        TensorArrayCloseV3 StackV2 StackPushV2 StackPopV2""",
}
HOST_ARGUMENTS = dict.fromkeys(ELEMENTWISE, frozenset[str]()) | {
    op: frozenset(names.split())
    for names, ops in _BY_HOST_ARGUMENTS.items()
    for op in ops.split()
}


class Fit(enum.Enum):
    """How an op suits a GPU."""

    NEVER = enum.auto()  # it handles strings or calls Python
    NO_KERNEL = enum.auto()  # the CPU runs it, even where a GPU was asked for
    FOLLOWS = enum.auto()  # it has only integers: it runs wherever its inputs are
    ALWAYS = enum.auto()


def host_inputs(op: OpDef, count: int) -> list[bool]:
    names = HOST_ARGUMENTS.get(op.name, ())
    return [arg.name in names for arg in op.signature.spread(count)]


def host_outputs(op: OpDef, count: int) -> list[bool]:
    names, name_of = HOST_ARGUMENTS.get(op.name, ()), op.signature.output_name
    return [name_of(index)[0] in names for index in range(count)]


def is_handle(spec: Spec) -> bool:
    """Tells whether a tensor is state, which stays where it is."""
    return spec.ref or spec.dtype is dtypes.resource


def fit(op: OpDef, inputs: Sequence[Spec], outputs: Sequence[Spec]) -> Fit:
    if op.name in MEASURES or not (inputs or outputs):
        return Fit.FOLLOWS
    on_host = host_inputs(op, len(inputs)) + host_outputs(op, len(outputs))
    pairs = zip([*inputs, *outputs], on_host, strict=True)
    types = {(x.element or x).dtype for x, is_host in pairs if not is_host}
    has_bodies = bool(inputs) and not op.has_kernel
    if op.name.startswith("PyFunc") or (dtypes.string in types and not has_bodies):
        return Fit.NEVER
    if op.name not in HOST_ARGUMENTS and not any(map(is_handle, inputs)):
        return Fit.NO_KERNEL
    is_counting = types.isdisjoint(dtypes.INEXACT) and op.name not in _MAKE_STORES
    return Fit.FOLLOWS if is_counting and not has_bodies else Fit.ALWAYS


_MAKE_STORES = ("TensorArrayV3", "StackV2")  # whose specs do not tell what they hold
