"""The requests and responses of the services, and the paths of their methods."""

from __future__ import annotations

import types
from typing import Any, NamedTuple

from runtime.formats import protos

_STATUS = "{0} status_code int32, {1} status_error_message string"
_MESSAGES = {
    "Empty": "",
    "Handle": "1 session_handle string",
    "RawTensor": "1 dtype int32, 2 shape bytes, 4 content bytes, 15 variants *bytes,"
    " 1000 items *bytes",  # a `TensorProto`, as `wire` reads it
    "NamedTensor": "1 name string, 2 tensor RawTensor",
    "DeviceAttributes": "1 name string, 2 device_type string, 4 memory_limit int64,"
    " 6 incarnation fixed64, 7 physical_device_desc string",
    "Devices": "1 devices *DeviceAttributes, 2 remote_devices *DeviceAttributes",
    "Lease": "1 seconds double",
    "HealthCheckRequest": "1 service string",
    "HealthCheckResponse": "1 status int32",
    # The master service
    "CreateSessionRequest": "1 graph_def GraphDef, 2 config ConfigProto,"
    " 3 target string, 1000 renews bool",
    "CreateSessionResponse": "1 session_handle string, 2 graph_version int64",
    "ExtendSessionRequest": "1 session_handle string, 2 graph_def GraphDef,"
    " 3 current_graph_version int64",
    "ExtendSessionResponse": "4 new_graph_version int64",
    "RunStepRequest": "1 session_handle string, 2 tensors *NamedTensor, 3 fetch *string,"
    " 4 target *string,"
    " 5 options RunOptions, 6 partial_run_handle string,"
    " 7 store_errors_in_response_body bool, 8 request_id int64",
    "RunStepResponse": "1 tensors *NamedTensor, 2 metadata RunMetadata,"
    f" {_STATUS.format(3, 4)}",
    "ResetRequest": "1 container *string, 2 device_filters *string",
    # The worker service
    "CreateWorkerSessionRequest": "1 session_handle string, 2 server_def ServerDef,"
    " 3 isolate_session_state bool, 1000 renews bool",
    "RegisterGraphRequest": "1 session_handle string, 2 graph_def GraphDef,"
    " 6 create_worker_session_called bool",
    "RegisterGraphResponse": "1 graph_handle string",
    "DeregisterGraphRequest": "1 graph_handle string, 2 session_handle string,"
    " 3 create_worker_session_called bool",
    "RunGraphRequest": "1 graph_handle string, 2 step_id int64, 3 tensors *NamedTensor,"
    " 4 recv_key *string,"
    " 6 is_partial bool, 8 session_handle string, 9 store_errors_in_response_body bool,"
    " 10 create_worker_session_called bool, 11 request_id int64",
    "RunGraphResponse": f"1 tensors *NamedTensor, {_STATUS.format(5, 6)}",
    "CleanupGraphRequest": "1 step_id int64",
    "CleanupAllRequest": "1 container *string",
    "RecvTensorRequest": "1 step_id int64, 2 rendezvous_key string, 7 request_id int64",
    "RecvTensorResponse": "2 is_dead bool",
    # The eager service
    "CreateContextRequest": "1 server_def ServerDef, 3 keep_alive_secs int64,"
    " 6 cluster_device_attributes *DeviceAttributes, 7 context_id fixed64,"
    " 8 context_view_id fixed64",
    "UpdateContextRequest": "3 context_id fixed64, 4 context_view_id fixed64",
    "ContextRequest": "1 context_id fixed64, 2 context_view_id fixed64",
    "KeepAliveResponse": "1 context_view_id fixed64",
    "RemoteHandle": "1 op_id int64, 2 output_num int32, 3 device string,"
    " 4 op_device string, 5 dtype DataType",
    "EagerInput": "1 remote_handle item|RemoteHandle, 2 tensor item|bytes",
    "EagerOperation": "1 id int64, 2 name string, 5 attrs string>AttrValue,"
    " 6 device string, 9 is_function bool, 10 op_inputs *EagerInput",
    "SendTensor": "1 op_id int64, 2 tensors *bytes, 3 device_name string",
    "RegisterFunction": "1 function_def FunctionDef, 3 library FunctionDefLibrary",
    "RemoveFunction": "1 function_name string",
    "QueueItem": "1 handle_to_decref item|RemoteHandle, 2 operation item|EagerOperation,"
    " 3 send_tensor item|SendTensor, 4 register_function item|RegisterFunction,"
    " 5 cleanup_function item|Empty, 6 sync_remote_executor_for_stream item|Empty,"
    " 8 remove_function item|RemoveFunction",
    "EnqueueRequest": "1 context_id fixed64, 3 queue *QueueItem",
    "QueueResponse": "1 shape *TensorShapeProto, 3 device *string",
    "EnqueueResponse": "1 queue_response *QueueResponse",
    "RunComponentRequest": "1 context_id fixed64, 2 operation EagerOperation,"
    " 3 output_num *int32",
    "RunComponentResponse": "1 shape *TensorShapeProto",
}
# `renews` is ours: it promises calls of `RENEW`, and TensorFlow ignores it.
# `Empty`, `Handle` and `Devices` each stand for several messages of the same form.
new: Any = types.SimpleNamespace(**protos.define("scopes_services.proto", _MESSAGES))

MASTER, WORKER = "tensorflow.MasterService", "tensorflow.WorkerService"
EAGER, HEALTH = "tensorflow.eager.EagerService", "grpc.health.v1.Health"
OWN = "scopes.Service"


class Method(NamedTuple):
    """`sends` and `returns` number the fields, if any, that hold tensors."""

    path: str
    request: Any
    response: Any
    sends: int = 0
    returns: int = 0


def _method(service: str, text: str, sends: int = 0, returns: int = 0) -> Method:
    name, *kinds = text.split()
    request, response = kinds or [f"{name}Request", f"{name}Response"]
    classes = getattr(new, request), getattr(new, response)
    return Method(f"/{service}/{name}", *classes, sends, returns)


CREATE_SESSION = _method(MASTER, "CreateSession")
EXTEND_SESSION = _method(MASTER, "ExtendSession")
RUN_STEP = _method(MASTER, "RunStep", 2, 1)
CLOSE_SESSION = _method(MASTER, "CloseSession Handle Empty")
LIST_DEVICES = _method(MASTER, "ListDevices Handle Devices")
RESET = _method(MASTER, "Reset ResetRequest Empty")

GET_STATUS = _method(WORKER, "GetStatus Empty Devices")
CREATE_WORKER_SESSION = _method(
    WORKER, "CreateWorkerSession CreateWorkerSessionRequest Empty"
)
DELETE_WORKER_SESSION = _method(WORKER, "DeleteWorkerSession Handle Empty")
REGISTER_GRAPH = _method(WORKER, "RegisterGraph")
DEREGISTER_GRAPH = _method(WORKER, "DeregisterGraph DeregisterGraphRequest Empty")
RUN_GRAPH = _method(WORKER, "RunGraph", 3, 1)
CLEANUP_GRAPH = _method(WORKER, "CleanupGraph CleanupGraphRequest Empty")
CLEANUP_ALL = _method(WORKER, "CleanupAll CleanupAllRequest Empty")
RECV_TENSOR = _method(WORKER, "RecvTensor", 0, 1)

CREATE_CONTEXT = _method(EAGER, "CreateContext CreateContextRequest Devices")
UPDATE_CONTEXT = _method(EAGER, "UpdateContext UpdateContextRequest Devices")
ENQUEUE = _method(EAGER, "Enqueue")
STREAMING_ENQUEUE = _method(EAGER, "StreamingEnqueue EnqueueRequest EnqueueResponse")
WAIT_QUEUE_DONE = _method(EAGER, "WaitQueueDone ContextRequest Empty")
RUN_COMPONENT = _method(
    EAGER, "RunComponentFunction RunComponentRequest RunComponentResponse"
)
KEEP_ALIVE = _method(EAGER, "KeepAlive ContextRequest KeepAliveResponse")
CLOSE_CONTEXT = _method(EAGER, "CloseContext ContextRequest Empty")

RENEW = _method(OWN, "Renew Handle Lease")  # so a server can tell when a client is gone
LANE = _method(OWN, "Lane Empty Empty")
IN_LANES = (RUN_STEP, RUN_GRAPH, RECV_TENSOR, ENQUEUE)

CHECK_HEALTH = _method(HEALTH, "Check HealthCheckRequest HealthCheckResponse")
WATCH_HEALTH = _method(HEALTH, "Watch HealthCheckRequest HealthCheckResponse")

SIGNATURE = "scopes"  # ends the description of each device of ours


def is_ours(device: Any) -> bool:
    return bool(device.physical_device_desc.endswith(SIGNATURE))
