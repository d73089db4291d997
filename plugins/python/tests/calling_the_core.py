"""Components that call others through the core, for the end-to-end tests."""

from dataclasses import dataclass

import langkern as lk


class Numbers(lk.Model):
    """Writes its seed."""

    name = "caller"

    def generate(self, batch):
        return [lk.Completion(f"number {request.seed}", output_tokens=1) for request in batch]


@dataclass
class Asker(lk.Proposer):
    """Proposes whatever a model writes."""

    name = "caller"
    q = "symmetric"
    model: str = "writer"

    def open(self, core):
        self.writer = core.model(self.model)

    def propose(self, moves):
        requests = [lk.Generation(lk.Prompt(start=move.parent.text), lk.Sampling(), move.seed) for move in moves]
        return [lk.Candidate(lk.Item(reply.text)) for reply in self.writer.generate(requests)]


class Forwarder(lk.Embedder):
    """Gives the vectors of another embedder."""

    name = "caller"

    def open(self, core):
        self.inner = core.open_embedder("lexical", {"dimensions": 256}, self.state)

    def fit(self, points):
        return self.inner.fit(points)

    def embed(self, items):
        return self.inner.embed(items)


lk.serve(Numbers, Asker, Forwarder, version="1")
