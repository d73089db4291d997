"""The protocol's calls, each turned into a call on a component."""

import itertools
import json
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from langkern import components as c
from langkern import messages as m
from langkern import schema
from langkern.pb import plugin_pb2 as pb
from langkern.sources import Sources

Kind = TypeVar("Kind", bound=c.Component)


def overrides(component: c.Component, base: type, method: str) -> bool:
    return isinstance(component, base) and getattr(type(component), method) is not getattr(base, method)


def traits_of(component: c.Component) -> pb.Traits:
    derived: dict[str, Any] = {
        "generates": overrides(component, c.Model, "generate"),
        "scores": overrides(component, c.Model, "score") or overrides(component, c.Proposer, "density"),
        "fits": overrides(component, c.Fitter, "fit"),
        "q": component.q if isinstance(component, c.Proposer) else "",
    }
    return pb.Traits(**derived | component.traits())


def item(wire: pb.Item) -> m.Item:
    return m.Item(wire.text, wire.text2)


def points(wire: Sequence[pb.Point]) -> list[m.Point]:
    return [m.Point(p.item.text, p.item.text2, np.frombuffer(p.vector, "<f4").astype(np.float64)) for p in wire]


def prompt(wire: pb.Prompt) -> m.Prompt:
    return m.Prompt(wire.system, wire.user, wire.start)


def sampling(wire: pb.Sampling) -> m.Sampling:
    return m.Sampling(wire.temperature, wire.top_k, wire.top_p, wire.max_tokens, tuple(wire.stop))


class Service:
    """Has a method for each call, under the call's name."""

    def __init__(self, offered: Sequence[type[c.Component]], version: str) -> None:
        self.offered, self.version = offered, version
        self.sources = Sources(offered)
        self.handles = itertools.count(1)
        self.open: dict[int, c.Component] = {}
        self.grams: dict[int, NDArray[np.float64]] = {}

    def find(self, handle: int, kind: type[Kind]) -> Kind:
        component = self.open[handle]
        if not isinstance(component, kind):
            raise NotImplementedError(f"a {component.kind} does not offer this call")
        return component

    def Describe(self, _: pb.DescribeRequest) -> pb.DescribeResponse:
        components = [
            pb.Description(
                kind=offer.kind,
                name=offer.name,
                summary=(offer.__doc__ or "").strip().partition("\n")[0].removesuffix("."),
                schema=json.dumps(schema.of_component(offer)).encode(),
                env=offer.env,
                code=self.sources.checksum(),
                task_use="reads" if self.sources.reads_task else "ignores",
            )
            for offer in self.offered
        ]
        return pb.DescribeResponse(version=self.version, components=components)

    def Open(self, r: pb.OpenRequest) -> pb.OpenResponse:
        offer = {(offer.kind, offer.name): offer for offer in self.offered}[r.kind, r.name]
        component = offer(**json.loads(r.options or b"{}"))
        component.task = m.Task(r.task.description, tuple(r.task.labels), r.task.pair, r.task.seed)
        component.state, component.vars = r.state, dict(r.env)
        handle = next(self.handles)
        self.open[handle] = component
        resolved = {f.name: getattr(component, f.name) for f in schema.options(component)}
        return pb.OpenResponse(handle=handle, options=json.dumps(resolved).encode(), traits=traits_of(component))

    def Load(self, r: pb.LoadRequest) -> pb.LoadResponse:
        got = self.open[r.handle].load()
        pin = json.dumps(got.pin).encode()
        revision = pb.Revision(id=got.id, arithmetic=got.arithmetic, pin=pin, fingerprint=got.fingerprint)
        return pb.LoadResponse(revision=revision)

    def Close(self, r: pb.CloseRequest) -> pb.CloseResponse:
        self.open.pop(r.handle, None)
        self.grams.pop(r.handle, None)
        return pb.CloseResponse()

    def Fit(self, r: pb.FitRequest) -> pb.FitResponse:
        return pb.FitResponse(state=self.find(r.handle, c.Fitter).fit(points(r.points)))

    def Generate(self, r: pb.GenerateRequest) -> pb.GenerateResponse:
        batch = [m.Generation(prompt(g.prompt), sampling(g.sampling), g.seed) for g in r.generations]
        return pb.GenerateResponse(completions=[vars(x) for x in self.find(r.handle, c.Model).generate(batch)])

    def Score(self, r: pb.ScoreRequest) -> pb.ScoreResponse:
        batch = [m.Continuation(prompt(x.prompt), x.text, x.temperature or 1, x.ends, x.stop) for x in r.continuations]
        return pb.ScoreResponse(scores=[vars(x) for x in self.find(r.handle, c.Model).score(batch)])

    def Embed(self, r: pb.EmbedRequest) -> pb.EmbedResponse:
        got = self.find(r.handle, c.Embedder).embed([item(x) for x in r.items])
        return pb.EmbedResponse(embeddings=[vars(x) | {"vector": np.asarray(x.vector, "<f4").tobytes()} for x in got])

    def Propose(self, r: pb.ProposeRequest) -> pb.ProposeResponse:
        moves = [
            m.Move(item(x.parent), x.label, x.edits, x.seed, [(item(e.item), e.label) for e in x.support])
            for x in r.moves
        ]
        got = self.find(r.handle, c.Proposer).propose(moves)
        return pb.ProposeResponse(candidates=[vars(x) | {"item": vars(x.item)} for x in got])

    def Density(self, r: pb.DensityRequest) -> pb.DensityResponse:
        batch = [
            m.Transition(item(getattr(t, "from")), item(t.to), t.from_label, t.to_label, t.path) for t in r.transitions
        ]
        got = self.find(r.handle, c.Proposer).density(batch)
        return pb.DensityResponse(densities=[{"forward": {"sum": f}, "backward": {"sum": b}} for f, b in got])

    def Gram(self, r: pb.GramRequest) -> pb.GramResponse:
        rows = points(r.rows)
        columns = points(r.columns) + (rows if r.triangle else [])
        values = np.asarray(self.find(r.handle, c.Kernel).gram(rows, columns), "<f8")
        if values.shape != (len(rows), len(columns)):
            raise ValueError(f"gram returned the shape {values.shape} for {len(rows)} rows and {len(columns)} columns")
        if r.triangle:
            values = values[np.tri(*values.shape, k=len(r.columns), dtype=bool)]
        return pb.GramResponse(values=values.tobytes())

    def Extend(self, r: pb.ExtendRequest) -> pb.ExtendResponse:
        values, size = np.frombuffer(r.values, "<f8"), r.keep
        while (size * (size + 1) - r.keep * (r.keep + 1)) // 2 < len(values):
            size += 1
        gram = np.zeros((size, size))
        gram[: r.keep, : r.keep] = self.grams.get(r.handle, gram[:0, :0])[: r.keep, : r.keep]
        rows, columns = np.tril_indices(size - r.keep, r.keep, size)
        gram[r.keep + rows, columns] = gram[columns, r.keep + rows] = values
        self.grams[r.handle] = gram
        return pb.ExtendResponse()

    def Solve(self, r: pb.SolveRequest) -> pb.SolveResponse:
        solver, reply = self.find(r.handle, c.Solver), pb.SolveResponse()
        for p in r.problems:
            problem = m.Problem(np.array(p.rows), np.array(p.targets), np.array(p.bounds), np.array(p.start))
            got = solver.solve(self.grams[r.handle][np.ix_(problem.rows, problem.rows)], problem)
            reply.solutions.add(**vars(got) | {"weights": np.asarray(got.weights, float).tolist()})
        return reply
