package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/internal/web"
	"github.com/langkern/langkern/internal/check"
)

const (
	healthRoute  = "GET /healthz"
	modelRoute   = "GET /v1/model"
	predictRoute = "POST /v1/predict"
)

// testServer serves an echoPredictor on loopback.
type testServer struct {
	t         *testing.T
	predictor *echoPredictor
	url       string
	// stop shuts the server down, and returns what Serve returned.
	stop func() error

	// schemas has the server's own openapi.json. It is not safe for concurrent use.
	schemasMu sync.Mutex
	schemas   *jsonschema.Compiler
}

// startServer starts a server that takes bodies of up to 2,000 bytes.
func startServer(t *testing.T, options Options) *testServer {
	options.MaxBody = 2000
	options.Log = func(string) {}
	info := classify.Info{Type: "classification", Labels: []string{"a", "b"}}
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	s := &testServer{
		t:         t,
		predictor: newEchoPredictor(),
		url:       "http://" + listener.Addr().String(),
		schemas:   jsonschema.NewCompiler(),
	}

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- Serve(ctx, listener, s.predictor, info, options) }()
	s.stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	t.Cleanup(func() { check.OK(t, s.stop()) })

	response, err := http.Get(s.url + "/openapi.json")
	check.OK(t, err)
	defer func() { _ = response.Body.Close() }()
	document := check.Must(jsonschema.UnmarshalJSON(response.Body))(t)
	check.OK(t, s.schemas.AddResource("openapi.json", document))
	return s
}

// call sends a request, and checks the reply against openapi.json. The headers are names and values in turn.
// The status is 0 if the server could not be reached.
func (s *testServer) call(route, body string, headers ...string) (status int, reply string) {
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequest(method, s.url+path, strings.NewReader(body))
	request.Close = true
	for header := range slices.Chunk(headers, 2) {
		name, value := header[0], header[1]
		request.Header.Set(name, value)
		if name == "Host" {
			request.Host = value
		}
	}

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	content, _ := io.ReadAll(response.Body)

	status = response.StatusCode
	if status != http.StatusNotFound && status != http.StatusMethodNotAllowed {
		if err := s.validate(method, path, status, content); err != nil {
			s.t.Errorf("%s: the reply is not as openapi.json describes: %v", route, err)
		}
	}
	return status, string(content)
}

// validate returns an error unless openapi.json has this status for the route, and the reply fits its schema.
func (s *testServer) validate(method, path string, status int, reply []byte) error {
	s.schemasMu.Lock()
	defer s.schemasMu.Unlock()

	// In a JSON pointer, ~1 stands for a slash.
	location := fmt.Sprintf("openapi.json#/paths/%s/%s/responses/%d/content/application~1json/schema",
		strings.ReplaceAll(path, "/", "~1"), strings.ToLower(method), status)
	schema, err := s.schemas.Compile(location)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(reply, &value); err != nil {
		return err
	}
	return schema.Validate(value)
}

// expect sends a request, and checks the reply's status and that it contains some text.
func (s *testServer) expect(route, body string, wantStatus int, wantText string, headers ...string) {
	s.t.Helper()
	status, reply := s.call(route, body, headers...)
	if status != wantStatus {
		s.t.Errorf("%s %.60s: got the status %d, want %d", route, body, status, wantStatus)
	}
	if !strings.Contains(reply, wantText) {
		s.t.Errorf("%s %.60s: got the reply %s, want one with %q", route, body, reply, wantText)
	}
}

// fillQueue holds up the classifier, sends a request for each text, and waits until the queue is full. The requests
// are answered once the caller closes the predictor's resume.
func (s *testServer) fillQueue(texts ...string) *sync.WaitGroup {
	var clients sync.WaitGroup
	clients.Go(func() { s.expect(predictRoute, `{"text": "wait"}`, 200, "wait") })
	<-s.predictor.waiting

	for _, text := range texts {
		wantStatus := 200
		if text == "fail" {
			wantStatus = 500
		}
		clients.Go(func() { s.expect(predictRoute, `{"text": "`+text+`"}`, wantStatus, text) })
	}

	// An empty request never joins the queue. It gets 400 while there is room, and 429 after that.
	for {
		if status, _ := s.call(predictRoute, ""); status == http.StatusTooManyRequests {
			return &clients
		}
		time.Sleep(time.Millisecond)
	}
}

func TestEachRouteAnswersAsDescribed(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 3})
	s.expect(healthRoute, "", 200, "ok")
	s.expect(modelRoute, "", 200, `["a","b"]`)
	s.expect(predictRoute, `{"texts": ["x", "y"], "explain": 1}`, 200, `"label":"y"`)
	s.expect(predictRoute, `{"text": "fail"}`, 500, "log says why")
	s.expect("GET /v1/predict", "", 405, "use POST")
	s.expect("GET /v2", "", 404, "openapi")
}

func TestAMalformedRequestIsRefusedWithItsReason(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 3})
	for body, reason := range map[string]string{
		``:                              "one JSON object",
		`[]`:                            "one JSON object",
		`{"text": "x"} {}`:              "more follows",
		`{"txt": "x"}`:                  "unknown field",
		`{"text": 1}`:                   "text cannot hold",
		`{}`:                            "give one of",
		`{"text": "x", "texts": ["y"]}`: "give one of",
		`{"texts": ["x", " "]}`:         "text 2",
		`{"pairs": [["x", "y"]]}`:       "single texts",
		`{"pairs": [["x"]]}`:            "two texts",
		`{"text": "x", "explain": -1}`:  "negative",
		"{\"text\": \"\xff\"}":          "UTF-8",
	} {
		s.expect(predictRoute, body, 400, reason)
	}
}

func TestARequestThatIsTooLargeIsRefused(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 3})
	s.expect(predictRoute, `{"texts": ["1", "2", "3", "4"]}`, 413, "at most 3 texts")
	s.expect(predictRoute, `{"text": "`+strings.Repeat("x", 2000)+`"}`, 413, "2000 bytes")
}

func TestOnlyAllowedHostsAndTheServersOwnPageMayCall(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 3, Access: web.Access{Hosts: []string{"proxy.example"}}})
	s.expect(predictRoute, `{"text": "x"}`, 403, "--allow-host", "Host", "other.example")
	s.expect(predictRoute, `{"text": "x"}`, 200, "x", "Host", "proxy.example:80")
	s.expect(predictRoute, `{"text": "x"}`, 403, "another site", "Origin", "https://other.example")
}

func TestATokenGuardsTheModelAndNotTheHealthCheck(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 1, Access: web.Access{Token: "sesame"}})
	s.expect(healthRoute, "", 200, "ok")
	s.expect(modelRoute, "", 401, "token")
	s.expect(predictRoute, `{"text": "x"}`, 401, "token", "Authorization", "Bearer sesam")
	s.expect(predictRoute, `{"text": "x"}`, 200, "x", "Authorization", "bearer sesame")
}

func TestWaitingRequestsShareABatchAndSurviveAShutdown(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 3})
	clients := s.fillQueue("one", "two", "three")

	// The health check fails once the shutdown has begun.
	clients.Go(func() { _ = s.stop() })
	for status := 200; status == 200; {
		status, _ = s.call(healthRoute, "")
	}

	close(s.predictor.resume)
	clients.Wait()
	if got, want := s.predictor.batchSizes(), []int{1, 3}; !slices.Equal(got, want) {
		t.Errorf("got batches of %v texts, want %v", got, want)
	}
}

func TestOneFailingTextSparesTheRestOfItsBatch(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 3})
	clients := s.fillQueue("one", "fail", "three") // Each of these clients checks its own reply.
	close(s.predictor.resume)
	clients.Wait()
}

func TestTheHealthCheckFollowsTheClassifier(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 3})
	s.expect(predictRoute, `{"text": "crash"}`, 500, "log says why")
	s.expect(healthRoute, "", 200, "ok")

	s.predictor.down.Store(true)
	s.expect(healthRoute, "", 503, "log says why")

	s.predictor.down.Store(false)
	s.expect(healthRoute, "", 200, "ok")
}

func TestARecentAnswerSparesAHealthCheckItsCallUntilSomethingFails(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 3, HealthMaxAge: time.Hour})
	s.expect(predictRoute, `{"text": "x"}`, 200, "x")
	s.expect(healthRoute, "", 200, "ok")
	if got := len(s.predictor.batchSizes()); got != 1 {
		t.Errorf("the classifier got %d batches, want 1", got)
	}

	s.predictor.down.Store(true)
	s.expect(predictRoute, `{"text": "x"}`, 500, "log says why")
	s.expect(healthRoute, "", 503, "cannot answer")
}

func TestPastTheLimitOfBytesALargeRequestIsRefusedAndASmallOneIsNot(t *testing.T) {
	s := startServer(t, Options{MaxQueue: 100, MaxQueueBytes: 4000})
	padding := strings.Repeat("x", 1500)
	firstLarge := `{"texts": ["wait", "` + padding + `"]}`
	secondLarge := `{"texts": ["next", "` + padding + `"]}`

	var clients sync.WaitGroup
	clients.Go(func() { s.expect(predictRoute, firstLarge, 200, "wait") })
	<-s.predictor.waiting
	s.expect(predictRoute, secondLarge, 429, "too many bytes")
	// To be found malformed, this small request must have been read, and so given room.
	s.expect(predictRoute, `{"txt": "x"}`, 400, "unknown field")

	close(s.predictor.resume)
	clients.Wait()
	s.expect(predictRoute, secondLarge, 200, "next")
}
