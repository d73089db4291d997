package serve

// This file reads and checks the body of POST /v1/predict.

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

const (
	// maxTexts bounds the texts of one request.
	maxTexts = 256
	// maxExplained bounds the support sentences in all the explanations of one request.
	maxExplained = 25_600
	// maxWords bounds the words in an explanation.
	maxWords = 20
)

// requestError is a mistake of the client's, with the HTTP status for it.
type requestError struct {
	status  int
	message string
}

func (e *requestError) Error() string { return e.message }

func badRequest(format string, args ...any) error {
	return &requestError{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
}

func tooLarge(format string, args ...any) error {
	return &requestError{status: http.StatusRequestEntityTooLarge, message: fmt.Sprintf(format, args...)}
}

// request has one text or pair in Text and Text2, or else a list of them in Texts or Pairs.
type request struct {
	Text    *string    `json:"text"`
	Text2   string     `json:"text2"`
	Texts   []string   `json:"texts"`
	Pairs   [][]string `json:"pairs"`
	Explain int        `json:"explain"`
	Words   int        `json:"words"`
}

// readInputs returns a request's inputs, each of which suits the classifier.
func (s *server) readInputs(body *meteredBody) ([]classify.Input, error) {
	content, err := s.readBody(body)
	if err != nil {
		return nil, err
	}
	req, err := decodeRequest(content)
	if err != nil {
		return nil, err
	}
	if !req.hasOneForm() {
		return nil, badRequest("give one of text (with text2 for a pair), texts and pairs")
	}
	if err := s.checkLimits(req); err != nil {
		return nil, err
	}

	inputs, err := req.inputs()
	if err != nil {
		return nil, err
	}
	for i, input := range inputs {
		if err := input.Check(s.info.Pair); err != nil {
			return nil, badRequest("text %d: %v", i+1, err)
		}
	}
	return inputs, nil
}

func (s *server) readBody(body *meteredBody) ([]byte, error) {
	const tooLargeMessage = "the body is larger than the limit of %d bytes"
	if body.contentLength > s.MaxBody {
		return nil, tooLarge(tooLargeMessage, s.MaxBody)
	}

	content, err := io.ReadAll(body)
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, tooLarge(tooLargeMessage, s.MaxBody)
	case errors.Is(err, errMemoryFull):
		return nil, err
	case err != nil:
		return nil, badRequest("the body could not be read: %v", err)
	case !utf8.Valid(content):
		return nil, badRequest("the body is not UTF-8")
	}
	return content, nil
}

func decodeRequest(content []byte) (request, error) {
	const notOneObject = `the body must be one JSON object, such as {"text": "..."}: %.200s`
	const byteOrderMark = "\uFEFF"
	content = bytes.TrimPrefix(content, []byte(byteOrderMark))
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()

	var req request
	err := decoder.Decode(&req)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrongType.Field != "" {
		return request{}, badRequest("%s cannot hold that %.40s; see /openapi.json", wrongType.Field, wrongType.Value)
	}
	if err != nil {
		return request{}, badRequest(notOneObject, err.Error())
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return request{}, badRequest(notOneObject, "more follows it")
	}
	return req, nil
}

// listLength is 0 for a request that uses Text.
func (r request) listLength() int { return len(r.Texts) + len(r.Pairs) }

// hasOneForm reports whether a request gives its texts in exactly one way.
func (r request) hasOneForm() bool {
	if r.Texts != nil && r.Pairs != nil {
		return false
	}
	if r.Text != nil {
		return r.listLength() == 0
	}
	return r.listLength() > 0 && r.Text2 == ""
}

// checkLimits refuses a list that is too long, or whose explanations would be.
func (s *server) checkLimits(req request) error {
	if limit := min(maxTexts, s.MaxQueue); req.listLength() > limit {
		return tooLarge("a request may have at most %d texts", limit)
	}
	if req.Words > maxWords || (req.Words != 0 && req.listLength() > 0) {
		return tooLarge("words may be at most %d, and only for one text at a time, since they are slow to find",
			maxWords)
	}
	if explained := min(req.Explain, s.info.Support) * req.listLength(); explained > maxExplained {
		return tooLarge("explain times the number of texts may be at most %d", maxExplained)
	}
	return nil
}

func (r request) inputs() ([]classify.Input, error) {
	var inputs []classify.Input
	if r.Text != nil {
		inputs = append(inputs, classify.Input{Text: *r.Text, Text2: r.Text2, Explain: r.Explain, Words: r.Words})
	}
	for _, text := range r.Texts {
		inputs = append(inputs, classify.Input{Text: text, Explain: r.Explain})
	}
	for i, pair := range r.Pairs {
		if len(pair) != 2 {
			return nil, badRequest("pair %d must have two texts", i+1)
		}
		inputs = append(inputs, classify.Input{Text: pair[0], Text2: pair[1], Explain: r.Explain})
	}
	return inputs, nil
}
