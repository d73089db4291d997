"""The plugin's process: the handshake, the server, and ending when the core does."""

import contextlib
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

import grpc
from google.protobuf.message import Message
from google.rpc import status_pb2

from langkern.components import Component, OptionError, TransientError
from langkern.pb import plugin_pb2 as pb
from langkern.service import Service

PROTOCOL_VERSION = 1


def fail(context: grpc.ServicerContext, code: grpc.StatusCode, text: str, detail: Message | None = None) -> NoReturn:
    if detail is not None:
        status = status_pb2.Status(code=code.value[0], message=text)
        status.details.add().Pack(detail)
        context.set_trailing_metadata((("grpc-status-details-bin", status.SerializeToString()),))
    context.abort(code, text)


def handler(service: Service, name: str, one_at_a_time: threading.Lock) -> Any:
    method = pb.DESCRIPTOR.services_by_name["Plugin"].methods_by_name[name]

    def call(request: Message, context: grpc.ServicerContext) -> Any:
        try:
            with one_at_a_time:
                reply = getattr(service, name)(request)
        except OptionError as e:
            fail(context, grpc.StatusCode.INVALID_ARGUMENT, str(e), pb.OptionError(option=e.option, message=e.message))
        except TransientError as e:
            fail(context, grpc.StatusCode.ABORTED, str(e), pb.Transient(after_ms=int(1000 * e.after)))
        except Exception as e:
            traceback.print_exc()
            fail(context, grpc.StatusCode.UNKNOWN, f"{type(e).__name__}: {e}"[:2000])
        return iter([reply]) if method.server_streaming else reply

    make: Callable[..., Any] = grpc.unary_unary_rpc_method_handler
    if method.server_streaming:
        make = grpc.unary_stream_rpc_method_handler
    return make(call, getattr(pb, method.input_type.name).FromString, lambda reply: reply.SerializeToString())


def serve(*components: type[Component], version: str = "") -> NoReturn:
    """Run the plugin until the core stops it or dies. Nothing may be printed before this is called.

    Components get one call at a time. What they print goes to the run's log.
    """
    if "LANGKERN_LIFELINE_FD" not in os.environ:
        sys.exit("This is a langkern plugin, for Linux or macOS. Name it under command in a spec; langkern starts it.")
    # The terminal's Ctrl-C is the core's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    handshake = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    service, lock, ended = Service(components, version), threading.Lock(), threading.Event()
    names = [name for name in pb.DESCRIPTOR.services_by_name["Plugin"].methods_by_name if hasattr(service, name)]

    def shut_down(_request: bytes, _context: grpc.ServicerContext) -> bytes:
        ended.set()
        return b""

    def await_core() -> None:
        os.read(int(os.environ["LANGKERN_LIFELINE_FD"]), 1)
        ended.set()

    calls = {
        "langkern.plugin.v1.Plugin": {name: handler(service, name, lock) for name in names},
        "plugin.GRPCController": {"Shutdown": grpc.unary_unary_rpc_method_handler(shut_down)},
    }
    server = grpc.server(
        ThreadPoolExecutor(32),
        [grpc.method_handlers_generic_handler(name, methods) for name, methods in calls.items()],
        options=[("grpc.max_receive_message_length", -1)],
    )
    socket = Path(os.environ["LANGKERN_CORE_SOCKET"]).with_name(f"python{os.getpid()}")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    threading.Thread(target=await_core, daemon=True).start()
    print(f"1|{PROTOCOL_VERSION}|unix|{socket}|grpc", file=handshake, flush=True)
    ended.wait()
    server.stop(0.05).wait(0.5)
    with contextlib.suppress(OSError):
        socket.unlink()
    os._exit(0)  # a call that is stuck must not keep the process alive
