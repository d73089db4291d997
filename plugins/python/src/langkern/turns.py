"""Decides when each call may run, and makes the calls back to the core.

Only one call runs the plugin's code at a time. A call gives up its turn while it waits for the core, because the model
that it has asked for may be in this same plugin. Even then, no other call starts on the same component.
"""

import collections
import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import grpc
from google.protobuf.message import Message

from langkern.pb import plugin_pb2 as pb

SERVICE = pb.DESCRIPTOR.services_by_name["Plugin"]
UNLIMITED_MESSAGES = [("grpc.max_receive_message_length", -1)]


class CoreError(Exception):
    """A call to the core failed. If a component lets this pass, the core reports the first cause."""

    def __init__(self, failed: grpc.Call) -> None:
        super().__init__(failed.details())
        self.failed = failed


class Turns:
    """Takes the path of the core's socket."""

    def __init__(self, core_socket: str) -> None:
        self.channel = grpc.insecure_channel(f"unix:{core_socket}", options=UNLIMITED_MESSAGES)
        self.turn = threading.Lock()
        self.component_locks: dict[int, threading.Lock] = collections.defaultdict(threading.Lock)
        # This has the context of the call that a thread is serving.
        self.serving = threading.local()

    @contextlib.contextmanager
    def take(self, handle: int | None, context: grpc.ServicerContext) -> Iterator[None]:
        """Wait for a call's turn, and hold it. The handle is None for a call that is to no component."""
        with self.turn:
            component_lock = threading.Lock() if handle is None else self.component_locks[handle]
        with component_lock, self.turn:
            self.serving.context = context
            yield

    def call_core(self, name: str, request: Message) -> Any:
        """Make a call to the core. It is cancelled if the call that led to it is."""
        context = getattr(self.serving, "context", None)
        if context is None:
            raise RuntimeError("call the core from the thread that runs the component's method, and send it a batch")
        reply_type = getattr(pb, SERVICE.methods_by_name[name].output_type.name)
        method = self.channel.unary_unary(f"/{SERVICE.full_name}/{name}", serialize, reply_type.FromString)
        pending = method.future(request)

        def cancel() -> None:
            pending.cancel()

        context.add_callback(cancel)
        self.turn.release()
        try:
            return pending.result()
        except grpc.RpcError as e:
            assert isinstance(e, grpc.Call)
            raise CoreError(e) from None
        finally:
            self.turn.acquire()


def serialize(message: Message) -> bytes:
    return message.SerializeToString()
