package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/langkern/langkern/core/classify"
)

// A request may have maxTexts texts, and ask for maxShares support sentences in all.
const (
	maxTexts  = 256
	maxShares = 25_600
)

// requestError is the client's fault. Its status is 400, unless it says otherwise.
type requestError struct {
	status  int
	message string
}

func (e *requestError) Error() string { return e.message }

func badRequest(format string, args ...any) error {
	return &requestError{message: fmt.Sprintf(format, args...)}
}

func tooLarge(format string, args ...any) error {
	return &requestError{http.StatusRequestEntityTooLarge, fmt.Sprintf(format, args...)}
}

type request struct {
	Text    *string    `json:"text"`
	Text2   string     `json:"text2"`
	Texts   []string   `json:"texts"`
	Pairs   [][]string `json:"pairs"`
	Explain int        `json:"explain"`
}

// read returns a request's inputs, all of which the classifier takes.
func (s *server) read(from *meteredBody) ([]classify.Input, error) {
	var body []byte
	var err error
	if from.announced <= s.MaxBody {
		body, err = io.ReadAll(from)
	}
	switch {
	case from.announced > s.MaxBody || errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge("the body is larger than the limit of %d bytes", s.MaxBody)
	case errors.Is(err, errNoRoom):
		return nil, err
	case err != nil:
		return nil, badRequest("the body could not be read: %v", err)
	case !utf8.Valid(body):
		return nil, badRequest("the body is not UTF-8")
	}
	var q request
	d := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	d.DisallowUnknownFields()
	err = d.Decode(&q)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, badRequest("%s cannot hold that %.40s; see /openapi.json", wrong.Field, wrong.Value)
	} else if _, end := d.Token(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("more follows it")
	}
	if err != nil {
		return nil, badRequest(`the body must be one JSON object, such as {"text": "..."}: %.200s`, err.Error())
	}
	return s.inputs(q)
}

func (s *server) inputs(q request) (out []classify.Input, _ error) {
	if given := len(q.Texts) + len(q.Pairs); (q.Text != nil) == (given > 0) || (q.Texts != nil && q.Pairs != nil) || (q.Text == nil && q.Text2 != "") {
		return nil, badRequest("give one of text (with text2 for a pair), texts and pairs")
	} else if most := min(maxTexts, s.MaxQueue); given > most {
		return nil, tooLarge("a request may have at most %d texts", most)
	} else if min(q.Explain, s.info.Support)*given > maxShares {
		return nil, tooLarge("explain times the number of texts may be at most %d", maxShares)
	}
	if q.Text != nil {
		out = append(out, classify.Input{Text: *q.Text, Text2: q.Text2})
	}
	for _, text := range q.Texts {
		out = append(out, classify.Input{Text: text})
	}
	for i, pair := range q.Pairs {
		if len(pair) != 2 {
			return nil, badRequest("pair %d must have two texts", i+1)
		}
		out = append(out, classify.Input{Text: pair[0], Text2: pair[1]})
	}
	for i := range out {
		out[i].Explain = q.Explain
		if err := out[i].Check(s.info.Pair); err != nil {
			return nil, badRequest("text %d: %v", i+1, err)
		}
	}
	return out, nil
}
