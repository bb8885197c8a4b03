"""Protocol buffer messages that are wire-compatible with TensorFlow's.

They are built on first use from the table below, in a private pool, so they work
with any protobuf release and beside TensorFlow's own. Fields that are left out here
survive a binary round trip.
"""

from __future__ import annotations

import functools
import re
from typing import Any

from runtime import errors
from runtime.formats import files

# Each field is "number name type". `*` repeats it, `key>value` makes it a map, and a
# `name|` puts it in the message's one `oneof`, whose name is by default `value`.
MESSAGES = {
    "GraphDef": "1 node *NodeDef, 2 library FunctionDefLibrary, 3 version int32,"
    " 4 versions VersionDef",
    "VersionDef": "1 producer int32, 2 min_consumer int32, 3 bad_consumers *int32",
    "NodeDef": "1 name string, 2 op string, 3 input *string, 4 device string,"
    " 5 attr string>AttrValue, 6 experimental_debug_info NodeDef.ExperimentalDebugInfo",
    "NodeDef.ExperimentalDebugInfo": "1 original_node_names *string,"
    " 2 original_func_names *string",
    "AttrValue": "1 list |AttrValue.ListValue, 2 s |bytes, 3 i |int64, 4 f |float,"
    " 5 b |bool, 6 type |DataType, 7 shape |TensorShapeProto, 8 tensor |TensorProto,"
    " 9 placeholder |string, 10 func |NameAttrList",
    "AttrValue.ListValue": "2 s *bytes, 3 i *int64, 4 f *float, 5 b *bool,"
    " 6 type *DataType, 7 shape *TensorShapeProto, 8 tensor *TensorProto,"
    " 9 func *NameAttrList",
    "NameAttrList": "1 name string, 2 attr string>AttrValue",
    "TensorShapeProto": "2 dim *TensorShapeProto.Dim, 3 unknown_rank bool",
    "TensorShapeProto.Dim": "1 size int64, 2 name string",
    "TensorProto": "1 dtype DataType, 2 tensor_shape TensorShapeProto,"
    " 3 version_number int32, 4 tensor_content bytes, 5 float_val *float,"
    " 6 double_val *double, 7 int_val *int32, 8 string_val *bytes,"
    " 9 scomplex_val *float, 10 int64_val *int64, 11 bool_val *bool,"
    " 12 dcomplex_val *double, 13 half_val *int32, 16 uint32_val *uint32,"
    " 17 uint64_val *uint64",
    "FunctionDefLibrary": "1 function *FunctionDef",
    "FunctionDef": "1 signature OpDef, 3 node_def *NodeDef, 4 ret string>string,"
    " 5 attr string>AttrValue, 6 control_ret string>string,"
    " 7 arg_attr uint32>FunctionDef.ArgAttrs, 8 resource_arg_unique_id uint32>uint32",
    "FunctionDef.ArgAttrs": "1 attr string>AttrValue",
    "OpDef": "1 name string, 2 input_arg *OpDef.ArgDef, 3 output_arg *OpDef.ArgDef,"
    " 6 description string, 17 is_stateful bool, 20 control_output *string",
    "OpDef.ArgDef": "1 name string, 2 description string, 3 type DataType, 16 is_ref bool",
    "ConfigProto": "1 device_count string>int32, 2 intra_op_parallelism_threads int32,"
    " 4 device_filters *string, 5 inter_op_parallelism_threads int32,"
    " 6 gpu_options GPUOptions, 7 allow_soft_placement bool,"
    " 8 log_device_placement bool, 9 use_per_session_threads bool,"
    " 10 graph_options GraphOptions, 11 operation_timeout_in_ms int64,"
    " 15 isolate_session_state bool",
    "GPUOptions": "1 per_process_gpu_memory_fraction double, 2 allocator_type string,"
    " 4 allow_growth bool, 5 visible_device_list string, 8 force_gpu_compatible bool",
    "GraphOptions": "3 optimizer_options OptimizerOptions, 5 infer_shapes bool,"
    " 6 place_pruned_graph bool, 10 rewrite_options RewriterConfig",
    "OptimizerOptions": "1 do_common_subexpression_elimination bool,"
    " 2 do_constant_folding bool, 3 opt_level OptimizerOptions.Level,"
    " 4 do_function_inlining bool, 5 global_jit_level OptimizerOptions.GlobalJitLevel",
    "RewriterConfig": "2 disable_model_pruning bool, 19 disable_meta_optimizer bool",
    "RunOptions": "1 trace_level RunOptions.TraceLevel, 2 timeout_in_ms int64,"
    " 3 inter_op_thread_pool int32, 5 output_partition_graphs bool,"
    " 7 report_tensor_allocations_upon_oom bool",
    "RunMetadata": "1 step_stats StepStats, 3 partition_graphs *GraphDef",
    "StepStats": "1 dev_stats *DeviceStepStats",
    "DeviceStepStats": "1 device string, 2 node_stats *NodeExecStats",
    "NodeExecStats": "1 node_name string, 2 all_start_micros int64,"
    " 3 op_start_rel_micros int64, 4 op_end_rel_micros int64, 5 all_end_rel_micros int64,"
    " 8 timeline_label string, 10 thread_id uint32, 13 all_start_nanos int64,"
    " 16 all_end_rel_nanos int64",
    "ClusterDef": "1 job *JobDef",
    "JobDef": "1 name string, 2 tasks int32>string",
    "ServerDef": "1 cluster ClusterDef, 2 job_name string, 3 task_index int32,"
    " 4 default_session_config ConfigProto, 5 protocol string",
    "BundleHeaderProto": "1 num_shards int32, 2 endianness int32, 3 version VersionDef",
    "BundleEntryProto": "1 dtype DataType, 2 shape TensorShapeProto, 3 shard_id int32,"
    " 4 offset int64, 5 size int64, 6 crc32c fixed32, 7 slices *TensorSliceProto",
    "TensorSliceProto": "1 extent *TensorSliceProto.Extent",
    "TensorSliceProto.Extent": "1 start int64, 2 length has_length|int64",
    "CheckpointState": "1 model_checkpoint_path string,"
    " 2 all_model_checkpoint_paths *string, 3 all_model_checkpoint_timestamps *double,"
    " 4 last_preserved_timestamp double",
    "SaverDef": "1 filename_tensor_name string, 2 save_tensor_name string,"
    " 3 restore_op_name string, 4 max_to_keep int32, 5 sharded bool,"
    " 6 keep_checkpoint_every_n_hours float, 7 version SaverDef.CheckpointFormatVersion",
    "MetaGraphDef": "1 meta_info_def MetaGraphDef.MetaInfoDef, 2 graph_def GraphDef,"
    " 3 saver_def SaverDef, 4 collection_def string>CollectionDef,"
    " 5 signature_def string>SignatureDef, 6 asset_file_def *AssetFileDef,"
    " 7 object_graph_def SavedObjectGraph",
    "AssetFileDef": "1 tensor_info TensorInfo, 2 filename string",
    "SavedObjectGraph": "1 nodes *SavedObject",
    "SavedObject": "7 variable SavedVariable",
    "SavedVariable": "3 trainable bool",
    "TrackableObjectGraph": "1 nodes *TrackableObject",
    "TrackableObject": "2 attributes *SerializedTensor",
    "SerializedTensor": "3 checkpoint_key string",
    "MetaGraphDef.MetaInfoDef": "1 meta_graph_version string, 4 tags *string,"
    " 5 tensorflow_version string",
    "CollectionDef": "1 node_list kind|CollectionDef.NodeList,"
    " 2 bytes_list kind|CollectionDef.BytesList, 3 int64_list kind|CollectionDef.Int64List,"
    " 4 float_list kind|CollectionDef.FloatList, 5 any_list kind|CollectionDef.AnyList",
    "CollectionDef.AnyList": "1 value *PackedMessage",
    "PackedMessage": "1 type_url string, 2 value bytes",
    "CollectionDef.NodeList": "1 value *string",
    "CollectionDef.BytesList": "1 value *bytes",
    "CollectionDef.Int64List": "1 value *int64",
    "CollectionDef.FloatList": "1 value *float",
    "VariableDef": "1 variable_name string, 2 initializer_name string,"
    " 3 snapshot_name string, 4 save_slice_info_def SaveSliceInfoDef, 5 is_resource bool,"
    " 6 initial_value_name string, 7 trainable bool",
    "SaveSliceInfoDef": "1 full_name string, 2 full_shape *int64, 3 var_offset *int64,"
    " 4 var_shape *int64",
    "SavedModel": "1 saved_model_schema_version int64, 2 meta_graphs *MetaGraphDef",
    "SignatureDef": "1 inputs string>TensorInfo, 2 outputs string>TensorInfo,"
    " 3 method_name string",
    "TensorInfo": "1 name string, 2 dtype DataType, 3 tensor_shape TensorShapeProto",
    "Event": "1 wall_time double, 2 step int64, 3 file_version what|string,"
    " 4 graph_def what|bytes, 5 summary what|Summary, 7 session_log what|SessionLog,"
    " 8 tagged_run_metadata what|TaggedRunMetadata, 9 meta_graph_def what|bytes",
    "SessionLog": "1 status SessionLog.SessionStatus, 2 checkpoint_path string, 3 msg string",
    "TaggedRunMetadata": "1 tag string, 2 run_metadata bytes",
    "Summary": "1 value *Summary.Value",
    "Summary.Value": "1 tag string, 2 simple_value |float, 4 image |Summary.Image,"
    " 5 histo |HistogramProto, 8 tensor |TensorProto, 7 node_name string,"
    " 9 metadata SummaryMetadata",
    "Summary.Image": "1 height int32, 2 width int32, 3 colorspace int32,"
    " 4 encoded_image_string bytes",
    "SummaryMetadata": "1 plugin_data SummaryMetadata.PluginData, 2 display_name string,"
    " 3 summary_description string",
    "SummaryMetadata.PluginData": "1 plugin_name string, 2 content bytes",
    "HistogramProto": "1 min double, 2 max double, 3 num double, 4 sum double,"
    " 5 sum_squares double, 6 bucket_limit *double, 7 bucket *double",
}
_DATA_TYPES = (
    "FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32"
    " BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64"
).split()
_ENUMS = {
    "DataType": {"DT_INVALID": 0}
    | {f"DT_{name}": number for number, name in enumerate(_DATA_TYPES, 1)}
    | {f"DT_{name}_REF": number for number, name in enumerate(_DATA_TYPES, 101)},
    "OptimizerOptions.Level": {"L1": 0, "L0": -1},
    "OptimizerOptions.GlobalJitLevel": {"DEFAULT": 0, "OFF": -1, "ON_1": 1, "ON_2": 2},
    "SaverDef.CheckpointFormatVersion": {"LEGACY": 0, "V1": 1, "V2": 2},
    "SessionLog.SessionStatus": {
        "STATUS_UNSPECIFIED": 0,
        "START": 1,
        "STOP": 2,
        "CHECKPOINT": 3,
    },
    "RunOptions.TraceLevel": {
        "NO_TRACE": 0,
        "SOFTWARE_TRACE": 1,
        "HARDWARE_TRACE": 2,
        "FULL_TRACE": 3,
    },
}
_PACKAGE, _FILE = "scopes", "scopes.proto"


def _add_field(owner: Any, path: str, number: int, name: str, kind: str) -> None:
    field = owner.field.add(name=name, number=number)
    field.label = field.LABEL_OPTIONAL
    if ">" in kind:
        entry = owner.nested_type.add(name=name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        key, value = kind.split(">")
        _add_field(entry, path, 1, "key", key)
        _add_field(entry, path, 2, "value", value)
        kind = f"*{path}.{entry.name}"
    if kind.startswith("*"):
        field.label = field.LABEL_REPEATED
    oneof, bar, kind = kind.lstrip("*").rpartition("|")
    if bar:
        if not owner.oneof_decl:
            owner.oneof_decl.add(name=oneof or "value")
        field.oneof_index = 0
    if kind.islower():
        field.type = getattr(field, f"TYPE_{kind.upper()}")
    else:
        field.type = field.TYPE_ENUM if kind in _ENUMS else field.TYPE_MESSAGE
        field.type_name = f".{_PACKAGE}.{kind}"


def _build(name: str, messages: dict[str, str], pool: Any = None) -> dict[str, Any]:
    from google.protobuf import (  # noqa: PLC0415 - most programs never need it
        descriptor_pb2,
        descriptor_pool,
        message_factory,
    )

    file = descriptor_pb2.FileDescriptorProto(
        name=name, package=_PACKAGE, syntax="proto3", dependency=[_FILE] if pool else []
    )
    built: dict[str, Any] = {}
    for path, fields in messages.items():
        parent, _, name = path.rpartition(".")
        siblings = built[parent].nested_type if parent else file.message_type
        built[path] = siblings.add(name=name)
        for number, field, kind in map(str.split, filter(None, fields.split(","))):
            _add_field(built[path], path, int(number), field, kind)
    for path, values in () if pool else _ENUMS.items():
        parent, _, name = path.rpartition(".")
        enum = (built[parent] if parent else file).enum_type.add(name=name)
        for label, value in values.items():
            enum.value.add(name=label, number=value)
    pool = pool or descriptor_pool.DescriptorPool()
    pool.Add(file)
    found = {
        path: pool.FindMessageTypeByName(f"{_PACKAGE}.{path}") for path in messages
    }
    return {path: message_factory.GetMessageClass(each) for path, each in found.items()}


@functools.cache
def _build_classes() -> dict[str, Any]:
    return _build(_FILE, MESSAGES)


def define(file: str, messages: dict[str, str]) -> dict[str, Any]:
    """Returns the classes of more messages, which may hold those of this module."""
    return _build(file, messages, message("GraphDef").DESCRIPTOR.file.pool)


_classes: dict[None, dict[str, Any]] = {}


def message(name: str) -> Any:
    """Returns the class of a message."""
    # Threads may race to build the classes, but all get the first set to be stored.
    return _classes.setdefault(None, _build_classes())[name]


def adopt(name: str, given: Any, what: str) -> Any:
    """Returns `given` as our message, even if it is TensorFlow's of the same name."""
    if isinstance(given, message(name)):
        return given
    if getattr(getattr(given, "DESCRIPTOR", None), "name", None) != name:
        raise TypeError(f"{what} must be a {name}, not {type(given).__name__}")
    return message(name).FromString(given.SerializeToString())


def parse(name: str, data: bytes, source: str) -> Any:
    """Returns the message in `data`, which came from the file `source`."""
    from google.protobuf.message import DecodeError  # noqa: PLC0415

    try:
        return message(name).FromString(data)
    except DecodeError:
        raise files.corrupt(
            source, f"it is cut short, corrupt, or not a {name}"
        ) from None


def parse_text(name: str, data: bytes, source: str) -> Any:
    """Like `parse`, for the text format as any editor may have saved it."""
    from google.protobuf import text_format  # noqa: PLC0415

    try:
        return text_format.Parse(
            re.sub(r"\r\n?", "\n", files.decode_text(data)),
            message(name)(),
            allow_unknown_extension=True,
            allow_unknown_field=True,
        )
    except (ValueError, text_format.ParseError, RecursionError) as error:
        cause = "it nests too deeply" if isinstance(error, RecursionError) else error
        raise files.corrupt(
            source, f"it is not a {name} in text form: {str(cause)[:300]}"
        ) from None


def _has_graph(stored: Any) -> bool:
    if hasattr(stored, "meta_graphs"):
        return bool(stored.meta_graphs) and all(map(_has_graph, stored.meta_graphs))
    if hasattr(stored, "graph_def"):
        return stored.HasField("graph_def") and _has_graph(stored.graph_def)
    first = stored.node[:1]
    return all(node.name and node.op for node in first) and bool(
        first or stored.HasField("versions")
    )


def load(path: str, *names: str) -> Any:
    """Returns the graph in a binary or a text file, as the first of `names` that fits."""
    data = files.read_unzipped(path)
    files.refuse_other_kinds(path, data)
    read, complaints = parse_text if files.is_text(data) else parse, []
    for name in names:
        try:
            if _has_graph(stored := read(name, data, path)):
                return stored
        except errors.DataLossError as error:
            complaints.append(error)
    cause = f"it holds no {' or '.join(names)}" if data else "it is empty"
    raise next(iter(complaints), files.corrupt(path, cause))
