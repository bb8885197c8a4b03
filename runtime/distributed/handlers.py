"""Turns the methods of the services into gRPC handlers, and guards them."""

from __future__ import annotations

import hmac
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from runtime import errors
from runtime.distributed import messages, wire
from runtime.distributed.background import LOG
from runtime.distributed.calls import Call
from runtime.distributed.messages import Method
from runtime.distributed.security import TOKEN_KEY

_STATUSES = {status.value[0]: status for status in grpc.StatusCode}
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, DecodeError)
_DETAILS_BYTES = 2000  # a status travels in headers, which have little room
_GONE = errors.CancelledError(None, None, "the caller is gone")


def _as_failure(error: Exception) -> errors.OpError:
    if isinstance(error, errors.OpError):
        return error
    if isinstance(error, MemoryError):
        return errors.ResourceExhaustedError(None, None, str(error) or "out of memory")
    if isinstance(error, _MALFORMED):
        LOG.debug("a bad request", exc_info=error)
        return errors.InvalidArgumentError(None, None, str(error))
    LOG.error("a call failed", exc_info=error)
    return errors.InternalError(None, None, f"{type(error).__name__}: {error}")


def _begin(context: Any) -> Call:
    """Leaves a little of the caller's time, in which to say what was being waited for."""
    left = context.time_remaining()
    call = Call(None if left is None or left > 1e8 else left - min(left / 10, 0.1))
    if not context.add_callback(lambda: call.stop(_GONE)):
        call.stop(_GONE)
    return call


def _answer(
    method: Method, serve: Callable[..., Any], data: bytes, call: Call, context: Any
) -> bytes:
    request = None
    try:
        request, feeds = wire.decode(method.request, method.sends, data)
        found = serve(request, call, feeds) if method.sends else serve(request, call)
        response, tensors = found if method.returns else (found, {})
        return wire.encode(response or method.response(), method.returns, tensors)
    except Exception as error:
        code, text = (failed := _as_failure(error)).error_code, failed.message
        del failed
    if getattr(request, "store_errors_in_response_body", False):
        response = method.response(status_code=code, status_error_message=text)
        return bytes(response.SerializeToString())
    details = text.encode(errors="replace")[:_DETAILS_BYTES].decode(errors="ignore")
    context.abort(_STATUSES[code], details)
    raise AssertionError("abort() raises")


def unary(method: Method, serve: Callable[..., Any]) -> Any:
    """`serve` takes the request, the `Call`, and any tensors. None is an empty response."""
    return grpc.unary_unary_rpc_method_handler(
        lambda data, context: _answer(method, serve, data, _begin(context), context)
    )


def streaming(method: Method, serve: Callable[..., Any]) -> Any:
    def handle(requests: Iterator[bytes], context: Any) -> Iterator[bytes]:
        call = _begin(context)
        return (_answer(method, serve, data, call, context) for data in requests)

    return grpc.stream_stream_rpc_method_handler(handle)


class Table(grpc.GenericRpcHandler):
    def __init__(self, handlers: Mapping[str, Any]) -> None:
        self._handlers = handlers

    def service(self, details: Any) -> Any:
        return self._handlers.get(details.method)


class TokenCheck(grpc.ServerInterceptor):
    """Guards every service but that of health, before any request is read."""

    def __init__(self, header: str) -> None:
        self._header = header.encode()
        self._refusal = grpc.stream_stream_rpc_method_handler(
            lambda _, context: context.abort(
                grpc.StatusCode.UNAUTHENTICATED,
                "its token was not given. Set SCOPES_TOKEN, or pass credentials.",
            )
        )

    def intercept_service(
        self, continuation: Callable[[Any], Any], details: Any
    ) -> Any:
        given = dict(details.invocation_metadata).get(TOKEN_KEY, "").encode()
        is_open = details.method.startswith(f"/{messages.HEALTH}/")
        if is_open or hmac.compare_digest(given, self._header):
            return continuation(details)
        LOG.warning("refused %r, which had no valid token", details.method)
        return self._refusal
