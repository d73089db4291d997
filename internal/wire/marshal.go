package wire

// The cache stores replies as the protocol's own messages, because every later version can read those.

import (
	"google.golang.org/protobuf/proto"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// MarshalCompletion returns the bytes that the cache stores for a completion.
func MarshalCompletion(completion contract.Completion) ([]byte, error) {
	return proto.Marshal(encodeCompletion(completion))
}

// UnmarshalCompletion undoes [MarshalCompletion].
func UnmarshalCompletion(data []byte) (contract.Completion, error) {
	var message pb.GenerateResponse_Completion
	err := proto.Unmarshal(data, &message)
	return decodeCompletion(&message), err
}

// MarshalScore returns the bytes that the cache stores for a score.
func MarshalScore(score contract.Score) ([]byte, error) {
	return proto.Marshal(encodeScore(score))
}

// UnmarshalScore undoes [MarshalScore].
func UnmarshalScore(data []byte) (contract.Score, error) {
	var message pb.ScoreResponse_Score
	err := proto.Unmarshal(data, &message)
	return decodeScore(&message), err
}

// MarshalEmbedding returns the bytes that the cache stores for an embedding.
func MarshalEmbedding(embedding contract.Embedding) ([]byte, error) {
	return proto.Marshal(encodeEmbedding(embedding))
}

// UnmarshalEmbedding undoes [MarshalEmbedding].
func UnmarshalEmbedding(data []byte) (contract.Embedding, error) {
	var message pb.EmbedResponse_Embedding
	err := proto.Unmarshal(data, &message)
	return decodeEmbedding(&message), err
}

// MarshalRevision returns the bytes that the cache stores for a revision.
func MarshalRevision(revision contract.Revision) ([]byte, error) {
	return proto.Marshal(encodeRevision(revision))
}

// UnmarshalRevision undoes [MarshalRevision].
func UnmarshalRevision(data []byte) (contract.Revision, error) {
	var message pb.Revision
	err := proto.Unmarshal(data, &message)
	return decodeRevision(&message), err
}
