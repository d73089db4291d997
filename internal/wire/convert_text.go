package wire

// This file converts the requests and replies of models, embedders and proposers.

import (
	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

func encodeItem(i contract.Item) *pb.Item {
	return &pb.Item{Text: validUTF8(i.Text), Text2: validUTF8(i.Text2)}
}

func decodeItem(i *pb.Item) contract.Item {
	return contract.Item{Text: i.GetText(), Text2: i.GetText2()}
}

func encodePrompt(p contract.Prompt) *pb.Prompt {
	return &pb.Prompt{System: validUTF8(p.System), User: validUTF8(p.User), Start: validUTF8(p.Start)}
}

func decodePrompt(p *pb.Prompt) contract.Prompt {
	return contract.Prompt{System: p.GetSystem(), User: p.GetUser(), Start: p.GetStart()}
}

func encodeSampling(s contract.Sampling) *pb.Sampling {
	return &pb.Sampling{
		Temperature: s.Temperature,
		TopK:        int64(s.TopK),
		TopP:        s.TopP,
		MaxTokens:   int64(s.MaxTokens),
		Stop:        s.Stop,
	}
}

func decodeSampling(s *pb.Sampling) contract.Sampling {
	return contract.Sampling{
		Temperature: s.GetTemperature(),
		TopK:        int(s.GetTopK()),
		TopP:        s.GetTopP(),
		MaxTokens:   int(s.GetMaxTokens()),
		Stop:        s.GetStop(),
	}
}

func encodeGeneration(g contract.Generation) *pb.GenerateRequest_Generation {
	return &pb.GenerateRequest_Generation{
		Prompt:   encodePrompt(g.Prompt),
		Sampling: encodeSampling(g.Sampling),
		Seed:     g.Seed,
	}
}

func decodeGeneration(g *pb.GenerateRequest_Generation) contract.Generation {
	return contract.Generation{
		Prompt:   decodePrompt(g.GetPrompt()),
		Sampling: decodeSampling(g.GetSampling()),
		Seed:     g.GetSeed(),
	}
}

func encodeCompletion(c contract.Completion) *pb.GenerateResponse_Completion {
	return &pb.GenerateResponse_Completion{
		Text:         validUTF8(c.Text),
		Finish:       string(c.Finish),
		PromptTokens: int64(c.PromptTokens),
		OutputTokens: int64(c.OutputTokens),
	}
}

func decodeCompletion(c *pb.GenerateResponse_Completion) contract.Completion {
	return contract.Completion{
		Text:         c.GetText(),
		Finish:       contract.Finish(c.GetFinish()),
		PromptTokens: int(c.GetPromptTokens()),
		OutputTokens: int(c.GetOutputTokens()),
	}
}

func encodeContinuation(c contract.Continuation) *pb.ScoreRequest_Continuation {
	return &pb.ScoreRequest_Continuation{
		Prompt:      encodePrompt(c.Prompt),
		Text:        validUTF8(c.Text),
		Temperature: c.Temperature,
		Ends:        c.Ends,
		Stop:        c.Stop,
	}
}

func decodeContinuation(c *pb.ScoreRequest_Continuation) contract.Continuation {
	return contract.Continuation{
		Prompt:      decodePrompt(c.GetPrompt()),
		Text:        c.GetText(),
		Temperature: c.GetTemperature(),
		Ends:        c.GetEnds(),
		Stop:        c.GetStop(),
	}
}

func encodeScore(s contract.Score) *pb.ScoreResponse_Score {
	return &pb.ScoreResponse_Score{LogProbs: s.LogProbs, PromptTokens: int64(s.PromptTokens)}
}

func decodeScore(s *pb.ScoreResponse_Score) contract.Score {
	return contract.Score{LogProbs: s.GetLogProbs(), PromptTokens: int(s.GetPromptTokens())}
}

func encodeEmbedding(e contract.Embedding) *pb.EmbedResponse_Embedding {
	return &pb.EmbedResponse_Embedding{
		Vector:     pack(e.Vector),
		Tokens:     int64(e.Tokens),
		Truncated:  e.Truncated,
		Unreadable: e.Unreadable,
	}
}

func decodeEmbedding(e *pb.EmbedResponse_Embedding) contract.Embedding {
	return contract.Embedding{
		Vector:     unpack[float32](e.GetVector()),
		Tokens:     int(e.GetTokens()),
		Truncated:  e.GetTruncated(),
		Unreadable: e.GetUnreadable(),
	}
}

func encodeExample(e contract.Example) *pb.ProposeRequest_Example {
	return &pb.ProposeRequest_Example{Item: encodeItem(e.Item), Label: int64(e.Label)}
}

func decodeExample(e *pb.ProposeRequest_Example) contract.Example {
	return contract.Example{Item: decodeItem(e.GetItem()), Label: int(e.GetLabel())}
}

func encodeMove(m contract.Move) *pb.ProposeRequest_Move {
	return &pb.ProposeRequest_Move{
		Parent:  encodeItem(m.Parent),
		Label:   int64(m.Label),
		Edits:   int64(m.Edits),
		Seed:    m.Seed,
		Support: mapSlice(m.Support, encodeExample),
	}
}

func decodeMove(m *pb.ProposeRequest_Move) contract.Move {
	return contract.Move{
		Parent:  decodeItem(m.GetParent()),
		Label:   int(m.GetLabel()),
		Edits:   int(m.GetEdits()),
		Seed:    m.GetSeed(),
		Support: mapSlice(m.GetSupport(), decodeExample),
	}
}

func encodeCandidate(c contract.Candidate) *pb.ProposeResponse_Candidate {
	return &pb.ProposeResponse_Candidate{
		Item:   encodeItem(c.Item),
		Fault:  string(c.Fault),
		Edit:   c.Edit,
		Path:   c.Path,
		Tokens: int64(c.Tokens),
	}
}

func decodeCandidate(c *pb.ProposeResponse_Candidate) contract.Candidate {
	return contract.Candidate{
		Item:   decodeItem(c.GetItem()),
		Fault:  contract.Fault(c.GetFault()),
		Edit:   c.GetEdit(),
		Path:   c.GetPath(),
		Tokens: int(c.GetTokens()),
	}
}

func encodeTransition(t contract.Transition) *pb.DensityRequest_Transition {
	return &pb.DensityRequest_Transition{
		From:      encodeItem(t.From),
		To:        encodeItem(t.To),
		FromLabel: int64(t.FromLabel),
		ToLabel:   int64(t.ToLabel),
		Path:      t.Path,
	}
}

func decodeTransition(t *pb.DensityRequest_Transition) contract.Transition {
	return contract.Transition{
		From:      decodeItem(t.GetFrom()),
		To:        decodeItem(t.GetTo()),
		FromLabel: int(t.GetFromLabel()),
		ToLabel:   int(t.GetToLabel()),
		Path:      t.GetPath(),
	}
}

func encodeLogProb(p contract.LogProb) *pb.LogProb {
	return &pb.LogProb{Sum: p.Sum, Terms: int64(p.Terms), Tokens: int64(p.Tokens)}
}

func decodeLogProb(p *pb.LogProb) contract.LogProb {
	return contract.LogProb{Sum: p.GetSum(), Terms: int(p.GetTerms()), Tokens: int(p.GetTokens())}
}

func encodeDensity(d contract.Density) *pb.DensityResponse_Density {
	return &pb.DensityResponse_Density{Forward: encodeLogProb(d.Forward), Backward: encodeLogProb(d.Backward)}
}

func decodeDensity(d *pb.DensityResponse_Density) contract.Density {
	return contract.Density{Forward: decodeLogProb(d.GetForward()), Backward: decodeLogProb(d.GetBackward())}
}
