"""A gRPC server in the GCS's place. It needs the Python of a Ray environment."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

DRAIN_NODE = "/ray.rpc.autoscaler.AutoscalerStateService/DrainNode"


def serve(*handlers):
    """The server, which runs while it is referenced, and its address."""
    server = grpc.server(ThreadPoolExecutor(8), handlers=handlers)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return server, f"127.0.0.1:{port}"


class Proxy(grpc.GenericRpcHandler):
    """Passes every call on to the GCS, through `answer`."""

    def __init__(self, gcs_address):
        self.gcs = grpc.insecure_channel(gcs_address)
        self.server, self.address = serve(self)

    def answer(self, method, ask_gcs):
        return ask_gcs()

    def service(self, call):
        def forward(request, context):
            metadata = [pair for pair in call.invocation_metadata if pair.key != "user-agent"]
            ask = self.gcs.unary_unary(call.method)
            try:
                return self.answer(call.method, lambda: ask(request, metadata=metadata))
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())

        return grpc.unary_unary_rpc_method_handler(forward)


class DrainHolder(Proxy):
    """Holds DrainNode until `release` is set."""

    def __init__(self, gcs_address):
        self.holding = threading.Event()
        self.release = threading.Event()
        self.drain_replies = []
        super().__init__(gcs_address)

    def answer(self, method, ask_gcs):
        if method != DRAIN_NODE:
            return ask_gcs()
        self.holding.set()
        self.release.wait()
        self.drain_replies.append(ask_gcs())
        return self.drain_replies[-1]


class WithoutJobs(Proxy):
    """Has no service that lists jobs."""

    def service(self, call):
        return None if call.method.endswith("/GetAllJobInfo") else super().service(call)


class Standby(Proxy):
    """Until `is_leader` is set, a later Ray's standby head, which knows only of its own node."""

    is_leader = False

    def answer(self, method, ask_gcs):
        from ray.core.generated.autoscaler_pb2 import GetClusterResourceStateReply

        if method.endswith("/CheckAlive"):
            # Field 4, is_leader, which this Ray's messages lack.
            return ask_gcs() + bytes([4 << 3, self.is_leader])
        if self.is_leader or not method.endswith("/GetClusterResourceState"):
            return ask_gcs()
        reply = GetClusterResourceStateReply.FromString(ask_gcs())
        nodes = reply.cluster_resource_state.node_states
        for node in [one for one in nodes if "node:__internal_head__" not in one.total_resources]:
            nodes.remove(node)
        return reply.SerializeToString()
