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

// plainFit is a [SavedFit] without its methods.
type plainFit SavedFit

// packedFit is a [SavedFit] in JSON. Packed, if it is there, stands for the problems and the decisions.
type packedFit struct {
	plainFit
	Packed []byte `json:"packed,omitempty"`
}

// fitNumbers is the bulk of a fit. It is packed as a gob, compressed with flate.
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
	if err := gob.NewDecoder(flate.NewReader(bytes.NewReader(fit.Packed))).Decode(&numbers); err != nil {
		return err
	}
	s.Problems = numbers.Problems
	s.Decisions = numbers.Decisions
	return nil
}
