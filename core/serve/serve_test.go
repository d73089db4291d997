package serve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/check"
)

// echo labels each text with itself. The text "wait" holds its batch until gate is closed, and "fail" fails it,
// as "crash" does in the way of a plugin that dies. While down is set, every batch fails.
type echo struct {
	gate, waiting chan struct{}
	mu            sync.Mutex
	batches       []int
	crashes       atomic.Int64
	down          atomic.Bool
}

func (e *echo) Predict(_ context.Context, inputs []classify.Input) (out []classify.Prediction, _ error) {
	e.mu.Lock()
	e.batches = append(e.batches, len(inputs))
	e.mu.Unlock()
	if e.down.Load() {
		return nil, fmt.Errorf("a secret reason: %w", classify.ErrCrashed)
	}
	for _, in := range inputs {
		switch in.Text {
		case "wait":
			close(e.waiting)
			<-e.gate
		case "fail":
			return nil, errors.New("a secret reason")
		case "crash":
			e.crashes.Add(1)
			return nil, classify.ErrCrashed
		}
		out = append(out, classify.Prediction{Label: in.Text, Explanation: &classify.Explanation{Support: make([]classify.Share, in.Explain)}})
	}
	return out, nil
}

type running struct {
	*testing.T
	*echo
	url     string
	stop    func() error
	schemas *jsonschema.Compiler
}

func start(t *testing.T, o Options) *running {
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	r := &running{T: t, echo: &echo{gate: make(chan struct{}), waiting: make(chan struct{})}, url: "http://" + listener.Addr().String(), schemas: jsonschema.NewCompiler()}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	o.MaxBody, o.Log = 2000, func(string) {}
	go func() {
		ended <- Serve(ctx, listener, r.echo, classify.Info{Type: "classification", Labels: []string{"a", "b"}}, o)
	}()
	r.stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	t.Cleanup(func() { check.OK(t, r.stop()) })
	document, err := http.Get(r.url + "/openapi.json")
	check.OK(t, err)
	defer func() { _ = document.Body.Close() }()
	check.OK(t, r.schemas.AddResource("openapi.json", check.Must(jsonschema.UnmarshalJSON(document.Body))(t)))
	return r
}

// call sends a request, and checks that the description has the reply's status and shape.
func (r *running) call(route, body string, headers ...string) (status int, reply string) {
	method, path, _ := strings.Cut(route, " ")
	request, _ := http.NewRequest(method, r.url+path, strings.NewReader(body))
	request.Close = true
	for pair := range slices.Chunk(headers, 2) {
		if request.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	data, _ := io.ReadAll(response.Body)
	if status = response.StatusCode; status != http.StatusNotFound && status != http.StatusMethodNotAllowed {
		r.mu.Lock()
		defer r.mu.Unlock()
		var value any
		schema, err := r.schemas.Compile(fmt.Sprintf("openapi.json#/paths/%s/%s/responses/%d/content/application~1json/schema", strings.ReplaceAll(path, "/", "~1"), strings.ToLower(method), status))
		if err = errors.Join(err, json.Unmarshal(data, &value)); err == nil {
			err = schema.Validate(value)
		}
		if err != nil {
			r.Errorf("%s: %v", route, err)
		}
	}
	return status, string(data)
}

func (r *running) expect(route, body string, status int, part string, headers ...string) {
	r.Helper()
	if got, reply := r.call(route, body, headers...); got != status || !strings.Contains(reply, part) {
		r.Errorf("%s %.60s: got %d %s", route, body, got, reply)
	}
}

const post = "POST /v1/predict"

func TestRequestsAreAnsweredOrRefusedAsDescribed(t *testing.T) {
	r := start(t, Options{MaxQueue: 3, Hosts: []string{"proxy.example"}})
	r.expect("GET /healthz", "", 200, "ok")
	r.expect("GET /v1/model", "", 200, `["a","b"]`)
	r.expect(post, `{"texts": ["x", "y"], "explain": 1}`, 200, `"label":"y"`)
	r.expect("GET /v1/predict", "", 405, "use POST")
	r.expect("GET /v2", "", 404, "openapi")
	for body, why := range map[string]string{
		``: "one JSON object", `[]`: "one JSON object", `{"text": "x"} {}`: "more follows", `{"txt": "x"}`: "unknown field", `{"text": 1}`: "text cannot hold",
		`{}`: "give one of", `{"text": "x", "texts": ["y"]}`: "give one of", `{"texts": ["x", " "]}`: "text 2", `{"pairs": [["x", "y"]]}`: "single texts",
		`{"pairs": [["x"]]}`: "two texts", `{"text": "x", "explain": -1}`: "negative", "{\"text\": \"\xff\"}": "UTF-8",
	} {
		r.expect(post, body, 400, why)
	}
	r.expect(post, `{"texts": ["1", "2", "3", "4"]}`, 413, "at most 3 texts")
	r.expect(post, `{"text": "`+strings.Repeat("x", 2000)+`"}`, 413, "2000 bytes")
	r.expect(post, `{"text": "fail"}`, 500, "log says why")
	r.expect(post, `{"text": "x"}`, 403, "--allow-host", "Host", "other.example")
	r.expect(post, `{"text": "x"}`, 200, "x", "Host", "proxy.example:80")
	r.expect(post, `{"text": "x"}`, 403, "another site", "Origin", "https://other.example")
}

func TestATokenGuardsTheModelAndNotTheHealthCheck(t *testing.T) {
	r := start(t, Options{MaxQueue: 1, Token: "sesame"})
	r.expect("GET /healthz", "", 200, "ok")
	r.expect("GET /v1/model", "", 401, "token")
	r.expect(post, `{"text": "x"}`, 401, "token", "Authorization", "Bearer sesam")
	r.expect(post, `{"text": "x"}`, 200, "x", "Authorization", "bearer sesame")
}

// fill holds the classifier, and sends requests until the queue is full.
func (r *running) fill(texts ...string) *sync.WaitGroup {
	var clients sync.WaitGroup
	clients.Go(func() { r.expect(post, `{"text": "wait"}`, 200, "wait") })
	<-r.waiting
	for _, text := range texts {
		clients.Go(func() {
			r.expect(post, `{"text": "`+text+`"}`, map[bool]int{true: 500, false: 200}[text == "fail"], text)
		})
	}
	for status := 0; status != http.StatusTooManyRequests; time.Sleep(time.Millisecond) {
		status, _ = r.call(post, "")
	}
	return &clients
}

func TestWaitingRequestsShareABatchAndSurviveAShutdown(t *testing.T) {
	r := start(t, Options{MaxQueue: 3})
	clients := r.fill("one", "two", "three")
	clients.Go(func() { _ = r.stop() })
	for status := 200; status == 200; {
		status, _ = r.call("GET /healthz", "")
	}
	close(r.gate)
	if clients.Wait(); !slices.Equal(r.batches, []int{1, 3}) {
		t.Errorf("the batches had %v texts", r.batches)
	}
}

func TestOneFailingTextSparesTheRestOfItsBatch(t *testing.T) {
	r := start(t, Options{MaxQueue: 3})
	clients := r.fill("one", "fail", "three")
	close(r.gate)
	clients.Wait()
}

func TestTheHealthCheckFollowsTheClassifier(t *testing.T) {
	r := start(t, Options{MaxQueue: 3})
	r.expect(post, `{"text": "crash"}`, 500, "log says why")
	r.expect("GET /healthz", "", 200, "ok")
	r.down.Store(true)
	r.expect("GET /healthz", "", 503, "log says why")
	r.down.Store(false)
	r.expect("GET /healthz", "", 200, "ok")
}

func TestARecentAnswerSparesAHealthCheckItsCallUntilSomethingFails(t *testing.T) {
	r := start(t, Options{MaxQueue: 3, HealthMaxAge: time.Hour})
	r.expect(post, `{"text": "x"}`, 200, "x")
	r.expect("GET /healthz", "", 200, "ok")
	if len(r.batches) != 1 {
		t.Errorf("the classifier had %d batches, want 1", len(r.batches))
	}
	r.down.Store(true)
	r.expect(post, `{"text": "x"}`, 500, "log says why")
	r.expect("GET /healthz", "", 503, "cannot answer")
}

func TestPastTheLimitOfBytesALargeRequestIsRefusedAndASmallOneIsNot(t *testing.T) {
	r := start(t, Options{MaxQueue: 100, MaxQueueBytes: 4000})
	large := `{"texts": ["wait", "` + strings.Repeat("x", 1500) + `"]}`
	var clients sync.WaitGroup
	clients.Go(func() { r.expect(post, large, 200, "wait") })
	<-r.waiting
	other := strings.Replace(large, "wait", "next", 1)
	r.expect(post, other, 429, "too many bytes")
	// A request that is malformed has been read, and so was given room.
	r.expect(post, `{"txt": "x"}`, 400, "unknown field")
	close(r.gate)
	clients.Wait()
	r.expect(post, other, 200, "next")
}
