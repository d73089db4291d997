package wire

// This file has the call to a judge: its client, its server and its messages.

import (
	"context"
	"errors"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// probabilityTolerance is how far from 1 an answer's probabilities may sum. It allows for 16-bit arithmetic.
const probabilityTolerance = 0.02

// Judge implements [contract.Judge].
func (r *Remote) Judge(ctx context.Context, questions []contract.Question) ([]contract.Answer, error) {
	request := &pb.JudgeRequest{Handle: r.handle, Questions: mapSlice(questions, encodeQuestion)}
	reply, err := r.client.rpc.Judge(ctx, request)
	if err != nil {
		return nil, decodeError(ctx, r.name, err)
	}

	answers := mapSlice(reply.GetAnswers(), decodeAnswer)
	if err := r.checkCount(len(answers), len(questions)); err != nil {
		return nil, err
	}
	for i, answer := range answers {
		if err := r.checkAnswer(answer, questions[i]); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// checkAnswer refuses an answer that neither declines nor is a distribution over the question's labels.
func (r *Remote) checkAnswer(answer contract.Answer, question contract.Question) error {
	if answer.Declined() {
		return nil
	}
	if len(answer.LogProbs) != len(question.Labels) {
		return r.badReply("%d log-probabilities for a question with %d labels",
			len(answer.LogProbs), len(question.Labels))
	}
	var sum float64
	for _, logProb := range answer.LogProbs {
		sum += math.Exp(logProb)
	}
	if math.IsNaN(sum) {
		return r.badReply("a log-probability of NaN")
	}
	if math.Abs(sum-1) > probabilityTolerance {
		return r.badReply("log-probabilities whose probabilities sum to %.4g, and not to 1", sum)
	}
	return nil
}

func (s *server) Judge(ctx context.Context, request *pb.JudgeRequest) (*pb.JudgeResponse, error) {
	judge, err := find[contract.Judge](s, request.GetHandle())
	if err != nil {
		return nil, err
	}
	answers, err := judge.Judge(ctx, mapSlice(request.GetQuestions(), decodeQuestion))
	if err != nil {
		return nil, err
	}
	return &pb.JudgeResponse{Answers: mapSlice(answers, encodeAnswer)}, nil
}

func encodeQuestion(q contract.Question) *pb.JudgeRequest_Question {
	labels := mapSlice(q.Labels, func(label int) int64 { return int64(label) })
	return &pb.JudgeRequest_Question{Item: encodeItem(q.Item), Labels: labels}
}

func decodeQuestion(q *pb.JudgeRequest_Question) contract.Question {
	labels := mapSlice(q.GetLabels(), func(label int64) int { return int(label) })
	return contract.Question{Item: decodeItem(q.GetItem()), Labels: labels}
}

func encodeAnswer(a contract.Answer) *pb.JudgeResponse_Answer {
	return &pb.JudgeResponse_Answer{LogProbs: a.LogProbs, Tokens: int64(a.Tokens)}
}

func decodeAnswer(a *pb.JudgeResponse_Answer) contract.Answer {
	return contract.Answer{LogProbs: a.GetLogProbs(), Tokens: int(a.GetTokens())}
}

// MarshalAnswer returns the bytes that the cache stores for an answer. They are a whole response, because an answer
// that declines may have no bytes of its own.
func MarshalAnswer(answer contract.Answer) ([]byte, error) {
	return proto.Marshal(&pb.JudgeResponse{Answers: []*pb.JudgeResponse_Answer{encodeAnswer(answer)}})
}

// UnmarshalAnswer undoes [MarshalAnswer].
func UnmarshalAnswer(data []byte) (contract.Answer, error) {
	var message pb.JudgeResponse
	if err := proto.Unmarshal(data, &message); err != nil {
		return contract.Answer{}, err
	}
	if len(message.GetAnswers()) != 1 {
		return contract.Answer{}, errors.New("the stored reply is not one answer")
	}
	return decodeAnswer(message.GetAnswers()[0]), nil
}
