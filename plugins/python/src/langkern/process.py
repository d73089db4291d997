"""Runs the plugin's process: it starts the gRPC server, tells the core where that is, and ends when the core does."""

import contextlib
import os
import signal
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn, TextIO

import grpc
from google.protobuf.message import Message
from google.rpc import status_pb2

from langkern.components import Component, OptionError, TransientError
from langkern.pb import plugin_pb2 as pb
from langkern.service import Service
from langkern.turns import SERVICE, UNLIMITED_MESSAGES, CoreError, Turns, serialize

PROTOCOL_VERSION = 1
METHODS = SERVICE.methods_by_name
# Each call that waits for the core holds a thread. A sweep has up to 256 runs at a time, and threads start as needed.
MAX_THREADS = 4096


def serve(*components: type[Component], version: str = "") -> NoReturn:
    """Run the plugin until the core stops it or dies. Nothing may be printed before this is called.

    Only one call runs at a time, apart from those that wait for the core. What it prints goes to the run's log.
    """
    if "LANGKERN_LIFELINE_FD" not in os.environ:
        sys.exit("This is a langkern plugin, for Linux or macOS. Name it under command in a spec; langkern starts it.")
    # The core handles the terminal's Ctrl-C, and then stops its plugins.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    handshake = reserve_stdout()

    stopped = threading.Event()
    core_socket = os.environ["LANGKERN_CORE_SOCKET"]
    turns = Turns(core_socket)
    server = make_server(Service(components, version, turns.call_core), turns, stopped)
    socket = Path(core_socket).with_name(f"python{os.getpid()}")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    threading.Thread(target=watch_core, args=(stopped,), daemon=True).start()
    # go-plugin defines this line.
    print(f"1|{PROTOCOL_VERSION}|unix|{socket}|grpc", file=handshake, flush=True)

    stopped.wait()
    server.stop(grace=0.05).wait(0.5)
    with contextlib.suppress(OSError):
        socket.unlink()
    os._exit(0)  # sys.exit would wait for a call that is stuck


def reserve_stdout() -> TextIO:
    """Return the real standard output, for the handshake, and send all other output to standard error."""
    real_stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return real_stdout


def watch_core(stopped: threading.Event) -> None:
    """Set stopped once the core has gone. The core holds the other end of a pipe, so this read returns when it ends."""
    os.read(int(os.environ["LANGKERN_LIFELINE_FD"]), 1)
    stopped.set()


def make_server(service: Service, turns: Turns, stopped: threading.Event) -> grpc.Server:
    """Return a server for the calls that the service has, and for go-plugin's Shutdown, which sets stopped."""

    def shut_down(_request: bytes, _context: grpc.ServicerContext) -> bytes:
        stopped.set()
        return b""

    plugin_calls = {name: make_handler(service, name, turns) for name in METHODS if hasattr(service, name)}
    controller_calls: dict[str, Any] = {"Shutdown": grpc.unary_unary_rpc_method_handler(shut_down)}
    handlers = [
        grpc.method_handlers_generic_handler(SERVICE.full_name, plugin_calls),
        grpc.method_handlers_generic_handler("plugin.GRPCController", controller_calls),
    ]
    return grpc.server(ThreadPoolExecutor(MAX_THREADS), handlers, options=UNLIMITED_MESSAGES)


def make_handler(service: Service, name: str, turns: Turns) -> Any:
    """Return the gRPC handler of one call. It waits for its turn, and reports an exception as a status."""
    method = METHODS[name]

    def call(request: Message, context: grpc.ServicerContext) -> Any:
        try:
            with turns.take(getattr(request, "handle", None), context):
                reply = getattr(service, name)(request)
        except OptionError as e:
            abort(context, grpc.StatusCode.INVALID_ARGUMENT, str(e), pb.OptionError(option=e.option, message=e.message))
        except TransientError as e:
            abort(context, grpc.StatusCode.ABORTED, str(e), pb.Transient(after_ms=int(1000 * e.after)))
        except CoreError as e:
            # The metadata has the error's detail, such as the option to blame.
            context.set_trailing_metadata(tuple((key, value) for key, value in e.failed.trailing_metadata()))
            abort(context, e.failed.code(), str(e))
        except Exception as e:
            traceback.print_exc()
            # gRPC sends the message in a header, whose size is limited.
            abort(context, grpc.StatusCode.UNKNOWN, f"{type(e).__name__}: {e}"[:2000])
        return iter([reply]) if method.server_streaming else reply

    parse = getattr(pb, method.input_type.name).FromString
    if method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(call, parse, serialize)
    return grpc.unary_unary_rpc_method_handler(call, parse, serialize)


def abort(context: grpc.ServicerContext, code: grpc.StatusCode, text: str, detail: Message | None = None) -> NoReturn:
    """End a call with an error. The detail is a message from which the core learns what kind of error it is."""
    if detail is not None:
        status = status_pb2.Status(code=code.value[0], message=text)
        status.details.add().Pack(detail)
        context.set_trailing_metadata((("grpc-status-details-bin", status.SerializeToString()),))
    context.abort(code, text)
