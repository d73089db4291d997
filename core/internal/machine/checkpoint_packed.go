package machine

// This file keeps checkpoints small. With hundreds of labels a fit holds millions of numbers, most of
// them repeats, and as JSON text they would take more memory than the run itself.

import (
	"bytes"
	"compress/flate"
	"encoding/gob"
	"encoding/json"
	"errors"
)

// plainFit is a [SavedFit] without its methods, so that marshalling it does not call them again.
type plainFit SavedFit

// packedFit is the JSON form of a [SavedFit]. Packed, if it is set, replaces Problems and Decisions.
// Checkpoints in an older format do not have it.
type packedFit struct {
	plainFit
	Packed []byte `json:"packed,omitempty"`
}

// fitNumbers is the bulk of a fit. To pack it is to encode it as a gob, and compress that with flate.
type fitNumbers struct {
	Problems  []SavedProblem
	Decisions [][]float64
}

// MarshalJSON implements [json.Marshaler].
func (s SavedFit) MarshalJSON() ([]byte, error) {
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestSpeed)
	if err != nil {
		return nil, err
	}
	err = gob.NewEncoder(w).Encode(fitNumbers{s.Problems, s.Decisions})
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	s.Problems = nil
	s.Decisions = nil
	return json.Marshal(packedFit{plainFit(s), packed.Bytes()})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *SavedFit) UnmarshalJSON(data []byte) error {
	var fit packedFit
	if err := json.Unmarshal(data, &fit); err != nil {
		return err
	}
	*s = SavedFit(fit.plainFit)
	if fit.Packed == nil {
		return nil
	}
	var numbers fitNumbers
	decompressed := flate.NewReader(bytes.NewReader(fit.Packed))
	if err := gob.NewDecoder(decompressed).Decode(&numbers); err != nil {
		return err
	}
	s.Problems = numbers.Problems
	s.Decisions = numbers.Decisions
	return nil
}
