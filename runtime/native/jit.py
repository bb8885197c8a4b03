"""Compiles kernels for this process, and calls them.

All calls go through one trampoline, which Python sees as a builtin:
`call(header, poll, *arrays)`. It takes each array's buffer and compares its length
with the header's, so a wrong guess at a shape cannot make a kernel leave its memory.
It uses only CPython's stable ABI.
"""

from __future__ import annotations

import ctypes
import functools
import struct
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from runtime import forks

STOPPED = -1  # the status of a kernel whose `poll` raised; the call then raises too
_METH_FASTCALL = 0x80
_lock = forks.leaf_lock()
# Left to the garbage collector, a context may be freed before its engine, which crashes.
_retired: list[tuple[Any, Any]] = []

# The header's slots are: the kernel, whether to release the GIL, a length for each
# array, and the kernel's params. A Py_buffer starts with {data, owner, length}.
_TRAMPOLINE = """
%view = type {ptr, ptr, i64, [7 x i64]}
%context = type {ptr, ptr}
declare i32 @PyObject_GetBuffer(ptr, ptr, i32)
declare void @PyBuffer_Release(ptr)
declare ptr @PyBytes_AsString(ptr)
declare ptr @PyEval_SaveThread()
declare void @PyEval_RestoreThread(ptr)
declare i32 @PyErr_CheckSignals()
declare ptr @PyObject_CallNoArgs(ptr)
declare void @Py_DecRef(ptr)
declare ptr @PyLong_FromLongLong(i64)

define ptr @scopes_call(ptr %self, ptr %args, i64 %total) {
entry:
  %count = sub i64 %total, 2
  %views = alloca %view, i64 %total
  %buffers = alloca ptr, i64 %total
  %context = alloca %context
  %bytes = load ptr, ptr %args
  %header = call ptr @PyBytes_AsString(ptr %bytes)
  %lengths = getelementptr i64, ptr %header, i64 2
  %arrays = getelementptr ptr, ptr %args, i64 2
  br label %next
next:
  %i = phi i64 [0, %entry], [%taken, %check]
  %more = icmp slt i64 %i, %count
  br i1 %more, label %take, label %ready
take:
  %array_at = getelementptr ptr, ptr %arrays, i64 %i
  %array = load ptr, ptr %array_at
  %view = getelementptr %view, ptr %views, i64 %i
  %code = call i32 @PyObject_GetBuffer(ptr %array, ptr %view, i32 0)
  %refused = icmp ne i32 %code, 0
  br i1 %refused, label %finish, label %check
check:
  %taken = add i64 %i, 1
  %data = load ptr, ptr %view
  %buffer_at = getelementptr ptr, ptr %buffers, i64 %i
  store ptr %data, ptr %buffer_at
  %length_at = getelementptr %view, ptr %view, i64 0, i32 2
  %length = load i64, ptr %length_at
  %expected_at = getelementptr i64, ptr %lengths, i64 %i
  %expected = load i64, ptr %expected_at, align 1
  %fits = icmp eq i64 %length, %expected
  br i1 %fits, label %next, label %finish
ready:
  %kernel = load ptr, ptr %header, align 1
  %params = getelementptr i64, ptr %lengths, i64 %count
  %flag_at = getelementptr i64, ptr %header, i64 1
  %flag = load i64, ptr %flag_at, align 1
  %brief = icmp eq i64 %flag, 0
  br i1 %brief, label %with_gil, label %without_gil
with_gil:
  %brief_status = call i32 %kernel(ptr %buffers, ptr %params, ptr null)
  br label %finish
without_gil:
  %poll_arg = getelementptr ptr, ptr %args, i64 1
  %poll = load ptr, ptr %poll_arg
  %poll_at = getelementptr %context, ptr %context, i64 0, i32 1
  store ptr %poll, ptr %poll_at
  %thread = call ptr @PyEval_SaveThread()
  store ptr %thread, ptr %context
  %long_status = call i32 %kernel(ptr %buffers, ptr %params, ptr %context)
  call void @PyEval_RestoreThread(ptr %thread)
  br label %finish
finish:
  %status = phi i32 [-1, %take], [1, %check], [%brief_status, %with_gil],
                    [%long_status, %without_gil]
  %held = phi i64 [%i, %take], [%taken, %check], [%count, %with_gil],
                  [%count, %without_gil]
  br label %unwind
unwind:
  %left = phi i64 [%held, %finish], [%last, %release]
  %clean = icmp eq i64 %left, 0
  br i1 %clean, label %report, label %release
release:
  %last = sub i64 %left, 1
  %last_view = getelementptr %view, ptr %views, i64 %last
  call void @PyBuffer_Release(ptr %last_view)
  br label %unwind
report:
  %raised = icmp slt i32 %status, 0
  br i1 %raised, label %raise, label %answer
raise:
  ret ptr null
answer:
  %wide = sext i32 %status to i64
  %number = call ptr @PyLong_FromLongLong(i64 %wide)
  ret ptr %number
}

define i32 @scopes_poll(ptr %context) {
entry:
  %thread = load ptr, ptr %context
  call void @PyEval_RestoreThread(ptr %thread)
  %signal = call i32 @PyErr_CheckSignals()
  %interrupted = icmp ne i32 %signal, 0
  br i1 %interrupted, label %done, label %ask
ask:
  %poll_at = getelementptr %context, ptr %context, i64 0, i32 1
  %poll = load ptr, ptr %poll_at
  %result = call ptr @PyObject_CallNoArgs(ptr %poll)
  %failed = icmp eq ptr %result, null
  call void @Py_DecRef(ptr %result)
  br label %done
done:
  %stop = phi i1 [true, %entry], [%failed, %ask]
  %same_thread = call ptr @PyEval_SaveThread()
  %status = zext i1 %stop to i32
  ret i32 %status
}
"""


def _load(source: str) -> tuple[Any, Any]:
    """Returns the engine that holds the code, and the context that it lives in."""
    import llvmlite.binding as llvm  # noqa: PLC0415 - takes longer than most runs

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        cpu=llvm.get_host_cpu_name(),
        features=llvm.get_host_cpu_features().flatten(),
        jit=True,
    )
    context = llvm.create_context()
    module = llvm.parse_assembly(source, context)
    module.verify()
    engine = llvm.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine, context


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


@functools.cache
def _trampoline() -> Callable[..., int]:
    import llvmlite.binding as llvm  # noqa: PLC0415

    for line in _TRAMPOLINE.splitlines():
        if line.startswith("declare"):
            name = line.partition("@")[2].partition("(")[0]
            llvm.add_symbol(
                name, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value
            )
    engine, context = _load(_TRAMPOLINE)
    llvm.add_symbol("scopes_poll", engine.get_function_address("scopes_poll"))
    address = engine.get_function_address("scopes_call")
    method = _MethodDef(b"scopes_call", address, _METH_FASTCALL, None)
    create = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )(("PyCFunction_NewEx", ctypes.pythonapi))
    # The builtin points into these, and may outlive this module at exit.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((method, engine, context)))
    return create(ctypes.addressof(method), None, None)


class Kernel:
    """Machine code. It is freed with this object, so keep that while using a header."""

    def __init__(self, source: str) -> None:
        with _lock:
            self.call = _trampoline()
            while _retired:
                for part in _retired.pop():
                    part.close()
            engine, _ = parts = _load(source)
            self._address = engine.get_function_address("kernel")
        weakref.finalize(self, _retired.append, parts)

    def header(self, release_gil: bool, lengths: Sequence[int], params: bytes) -> bytes:
        return integers([self._address, release_gil, *lengths]) + params


compile_kernel = functools.lru_cache(maxsize=512)(Kernel)


def integers(numbers: Sequence[int]) -> bytes:
    return struct.pack(f"{len(numbers)}q", *numbers)


def slots(scalars: Iterable[Any]) -> bytes:
    """Packs NumPy scalars, each at the start of an 8-byte slot."""
    return b"".join(scalar.tobytes().ljust(8, b"\0") for scalar in scalars)
