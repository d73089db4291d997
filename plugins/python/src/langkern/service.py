"""Translates each of the protocol's calls into a call on a component. plugin.proto defines the messages."""

import itertools
import json
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from langkern import components as c
from langkern import messages as m
from langkern import schema
from langkern.core import Call, Core
from langkern.pb import plugin_pb2 as pb
from langkern.sources import Sources

Kind = TypeVar("Kind", bound=c.Component)

# Kernel values travel as packed little-endian float64.
KERNEL_TYPE = "<f8"


class Service:
    """Has a method for each call, under the call's name."""

    def __init__(self, classes: Sequence[type[c.Component]], version: str, call_core: Call) -> None:
        self.classes = classes
        self.call_core = call_core
        self.version = version
        self.sources = Sources(classes)
        self.handles = itertools.count(1)
        # These map a handle to its open component and, for a solver, to the Gram matrix of all its points.
        self.components: dict[int, c.Component] = {}
        self.grams: dict[int, NDArray[np.float64]] = {}

    def find(self, handle: int, kind: type[Kind]) -> Kind:
        """Return an open component, which must be of the given kind."""
        component = self.components[handle]
        if not isinstance(component, kind):
            raise NotImplementedError(f"a {component.kind} does not offer this call")
        return component

    def Describe(self, _: pb.DescribeRequest) -> pb.DescribeResponse:
        descriptions = [
            pb.Description(
                kind=cls.kind,
                name=cls.name,
                summary=summary_of(cls),
                schema=json.dumps(schema.of_component(cls)).encode(),
                env=cls.env,
                code=self.sources.checksum(),
                task_use="reads" if self.sources.reads_task else "ignores",
            )
            for cls in self.classes
        ]
        return pb.DescribeResponse(version=self.version, components=descriptions)

    def Open(self, request: pb.OpenRequest) -> pb.OpenResponse:
        classes = {(cls.kind, cls.name): cls for cls in self.classes}
        options = json.loads(request.options or b"{}")
        component = classes[request.kind, request.name](**options)
        task = request.task
        component.task = m.Task(
            task.description, tuple(task.labels), task.pair, task.seed, tuple(task.label_descriptions)
        )
        component.state = request.state
        component.vars = dict(request.env)
        core = Core(self.call_core, request.scope)
        component.open(core)

        handle = next(self.handles)
        self.components[handle] = component
        with_defaults = {field.name: getattr(component, field.name) for field in schema.options(component)}
        traits = traits_of(component, core)
        return pb.OpenResponse(handle=handle, options=json.dumps(with_defaults).encode(), traits=traits)

    def Load(self, request: pb.LoadRequest) -> pb.LoadResponse:
        loaded = self.components[request.handle].load()
        pin = json.dumps(loaded.pin).encode()
        revision = pb.Revision(id=loaded.id, arithmetic=loaded.arithmetic, pin=pin, fingerprint=loaded.fingerprint)
        return pb.LoadResponse(revision=revision)

    def Close(self, request: pb.CloseRequest) -> pb.CloseResponse:
        self.components.pop(request.handle, None)
        self.grams.pop(request.handle, None)
        return pb.CloseResponse()

    def Fit(self, request: pb.FitRequest) -> pb.FitResponse:
        fitter = self.find(request.handle, c.Fitter)
        state = fitter.fit(decode_points(request.points))
        return pb.FitResponse(state=state)

    def Generate(self, request: pb.GenerateRequest) -> pb.GenerateResponse:
        model = self.find(request.handle, c.Model)
        completions = model.generate([decode_generation(g) for g in request.generations])
        return pb.GenerateResponse(completions=[vars(completion) for completion in completions])

    def Score(self, request: pb.ScoreRequest) -> pb.ScoreResponse:
        model = self.find(request.handle, c.Model)
        scores = model.score([decode_continuation(continuation) for continuation in request.continuations])
        return pb.ScoreResponse(scores=[vars(score) for score in scores])

    def Embed(self, request: pb.EmbedRequest) -> pb.EmbedResponse:
        embedder = self.find(request.handle, c.Embedder)
        embeddings = embedder.embed([decode_item(item) for item in request.items])
        return pb.EmbedResponse(embeddings=[encode_embedding(embedding) for embedding in embeddings])

    def Propose(self, request: pb.ProposeRequest) -> pb.ProposeResponse:
        proposer = self.find(request.handle, c.Proposer)
        candidates = proposer.propose([decode_move(move) for move in request.moves])
        return pb.ProposeResponse(candidates=[encode_candidate(candidate) for candidate in candidates])

    def Density(self, request: pb.DensityRequest) -> pb.DensityResponse:
        proposer = self.find(request.handle, c.Proposer)
        pairs = proposer.density([decode_transition(t) for t in request.transitions])
        densities = [{"forward": {"sum": forward}, "backward": {"sum": backward}} for forward, backward in pairs]
        return pb.DensityResponse(densities=densities)

    def Judge(self, request: pb.JudgeRequest) -> pb.JudgeResponse:
        judge = self.find(request.handle, c.Judge)
        answers = judge.judge([m.Question(decode_item(q.item), tuple(q.labels)) for q in request.questions])
        return pb.JudgeResponse(answers=[vars(answer) for answer in answers])

    def Gram(self, request: pb.GramRequest) -> pb.GramResponse:
        kernel = self.find(request.handle, c.Kernel)
        rows = decode_points(request.rows)
        columns = decode_points(request.columns)
        # With triangle, row i is wanted against the columns, and then against rows 0 to i.
        if request.triangle:
            columns += rows

        values = np.asarray(kernel.gram(rows, columns), KERNEL_TYPE)
        if values.shape != (len(rows), len(columns)):
            raise ValueError(f"gram returned the shape {values.shape} for {len(rows)} rows and {len(columns)} columns")
        if request.triangle:
            wanted = np.tri(len(rows), len(columns), k=len(request.columns), dtype=bool)
            values = values[wanted]
        return pb.GramResponse(values=values.tobytes())

    def Extend(self, request: pb.ExtendRequest) -> pb.ExtendResponse:
        old = self.grams.get(request.handle, np.zeros((0, 0)))
        values = np.frombuffer(request.values, KERNEL_TYPE)
        self.grams[request.handle] = extend_gram(old, request.keep, values)
        return pb.ExtendResponse()

    def Solve(self, request: pb.SolveRequest) -> pb.SolveResponse:
        solver = self.find(request.handle, c.Solver)
        response = pb.SolveResponse()
        for wire in request.problems:
            problem = decode_problem(wire)
            gram = self.grams[request.handle][np.ix_(problem.rows, problem.rows)]
            solution = solver.solve(gram, problem)
            response.solutions.add(**encode_solution(solution))
        return response


def extend_gram(old: NDArray[np.float64], keep: int, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a Gram matrix that has the first keep points of an old one, and then some new points.

    values holds the new rows of the lower triangle, end to end. Their lengths are keep + 1, keep + 2 and so on.
    """
    size = keep
    remaining = len(values)
    while remaining > 0:
        size += 1
        remaining -= size

    gram = np.zeros((size, size))
    gram[:keep, :keep] = old[:keep, :keep]
    new_rows, columns = np.tril_indices(size - keep, k=keep, m=size)
    gram[keep + new_rows, columns] = values
    gram[columns, keep + new_rows] = values
    return gram


def summary_of(cls: type) -> str:
    """Return the first line of a class's docstring, without its full stop."""
    first_line, _, _ = (cls.__doc__ or "").strip().partition("\n")
    return first_line.removesuffix(".")


def traits_of(component: c.Component, core: Core) -> pb.Traits:
    """Return the traits that follow from a component's methods, along with those that it states."""
    inferred: dict[str, Any] = {
        "generates": overrides(component, c.Model, "generate"),
        "scores": overrides(component, c.Model, "score") or overrides(component, c.Proposer, "density"),
        "fits": overrides(component, c.Fitter, "fit"),
        "q": component.q if isinstance(component, c.Proposer) else "",
        "delegates": isinstance(component, c.Judge) and core.has_opened,
    }
    return pb.Traits(**inferred | component.traits())


def overrides(component: c.Component, base: type, method: str) -> bool:
    return isinstance(component, base) and getattr(type(component), method) is not getattr(base, method)


def decode_item(wire: pb.Item) -> m.Item:
    return m.Item(wire.text, wire.text2)


def decode_points(wire: Sequence[pb.Point]) -> list[m.Point]:
    return [
        m.Point(point.item.text, point.item.text2, np.frombuffer(point.vector, m.VECTOR_TYPE).astype(np.float64))
        for point in wire
    ]


def decode_prompt(wire: pb.Prompt) -> m.Prompt:
    return m.Prompt(wire.system, wire.user, wire.start)


def decode_sampling(wire: pb.Sampling) -> m.Sampling:
    return m.Sampling(wire.temperature, wire.top_k, wire.top_p, wire.max_tokens, tuple(wire.stop))


def decode_generation(wire: pb.GenerateRequest.Generation) -> m.Generation:
    return m.Generation(decode_prompt(wire.prompt), decode_sampling(wire.sampling), wire.seed)


def decode_continuation(wire: pb.ScoreRequest.Continuation) -> m.Continuation:
    temperature = wire.temperature or 1  # the protocol scores the temperature 0 as 1
    return m.Continuation(decode_prompt(wire.prompt), wire.text, temperature, wire.ends, wire.stop)


def decode_move(wire: pb.ProposeRequest.Move) -> m.Move:
    support = [(decode_item(example.item), example.label) for example in wire.support]
    return m.Move(decode_item(wire.parent), wire.label, wire.edits, wire.seed, support)


def decode_transition(wire: pb.DensityRequest.Transition) -> m.Transition:
    source = getattr(wire, "from")  # the field's name is a keyword in Python
    return m.Transition(decode_item(source), decode_item(wire.to), wire.from_label, wire.to_label, wire.path)


def decode_problem(wire: pb.SolveRequest.Problem) -> m.Problem:
    return m.Problem(np.array(wire.rows), np.array(wire.targets), np.array(wire.bounds), np.array(wire.start))


# protobuf takes a message as a dict, and the fields of each result have the same names as those of its message.


def encode_embedding(embedding: m.Embedding) -> dict[str, Any]:
    return vars(embedding) | {"vector": np.asarray(embedding.vector, m.VECTOR_TYPE).tobytes()}


def encode_candidate(candidate: m.Candidate) -> dict[str, Any]:
    return vars(candidate) | {"item": vars(candidate.item)}


def encode_solution(solution: m.Solution) -> dict[str, Any]:
    return vars(solution) | {"weights": np.asarray(solution.weights, float).tolist()}
