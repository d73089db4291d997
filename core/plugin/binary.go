package plugin

// Replies are stored as the protocol's own messages, which every later version can read.

import (
	"google.golang.org/protobuf/proto"

	"github.com/langkern/langkern/internal/pb"
)

func unmarshal[T any, M proto.Message](into *T, data []byte, message M, read func(M) T) error {
	err := proto.Unmarshal(data, message)
	*into = read(message)
	return err
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (c Completion) MarshalBinary() ([]byte, error) { return proto.Marshal(c.wire()) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (c *Completion) UnmarshalBinary(data []byte) error {
	return unmarshal(c, data, &pb.GenerateResponse_Completion{}, readCompletion)
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (s Score) MarshalBinary() ([]byte, error) { return proto.Marshal(s.wire()) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (s *Score) UnmarshalBinary(data []byte) error {
	return unmarshal(s, data, &pb.ScoreResponse_Score{}, readScore)
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (e Embedding) MarshalBinary() ([]byte, error) { return proto.Marshal(e.wire()) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (e *Embedding) UnmarshalBinary(data []byte) error {
	return unmarshal(e, data, &pb.EmbedResponse_Embedding{}, readEmbedding)
}

// MarshalBinary implements [encoding.BinaryMarshaler].
func (r Revision) MarshalBinary() ([]byte, error) { return proto.Marshal(r.wire()) }

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (r *Revision) UnmarshalBinary(data []byte) error {
	return unmarshal(r, data, &pb.Revision{}, readRevision)
}
