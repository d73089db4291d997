package e2e

// These tests are of langkern serve. Those that put it under load use every core, so they do not run in parallel.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/internal/check"
)

const concurrentClients = 64

// loadServer serves a model with some flags, has many clients send requests for a while, and counts the replies by
// their status. It expects each prediction to be the one that its text gets alone.
func loadServer(t *testing.T, duration time.Duration, flags ...string) map[int]int {
	t.Helper()
	run := sharedRun(t, tinySpec)
	rows := run.predictions(t)
	alone := predictEach(t, run.model(t), rows)
	url := startServer(t, langkern(t, append([]string{"serve", run.dir, "--listen=0"}, flags...)...))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrentClients}}
	defer client.CloseIdleConnections()

	var mu sync.Mutex
	statuses := map[int]int{}
	end := time.Now().Add(duration)
	var clients sync.WaitGroup
	for id := range concurrentClients {
		clients.Go(func() {
			// Each client sends at least one request, and goes through the pairs of texts in its own order.
			for i := id; ; i++ {
				first := i % len(rows)
				second := (i * id) % len(rows)
				status, got, err := postTexts(client, url, rows[first].Text, rows[second].Text)
				if err != nil {
					t.Errorf("got %v, want a reply to every request", err)
					return
				}
				want := []classify.Prediction{alone[first], alone[second]}
				if status == http.StatusOK && !reflect.DeepEqual(got, want) {
					t.Errorf("got the predictions %+v, want %+v", got, want)
				}

				mu.Lock()
				statuses[status]++
				mu.Unlock()
				if time.Now().After(end) || t.Failed() {
					return
				}
			}
		})
	}
	clients.Wait()
	t.Logf("replies in %s, by status: %v", duration, statuses)
	return statuses
}

// postTexts asks a server to classify texts and explain each by two sentences. Any reply that is not JSON is an error.
func postTexts(client *http.Client, url string, texts ...string) (status int, _ []classify.Prediction, _ error) {
	request, err := json.Marshal(object{"texts": texts, "explain": 2})
	if err != nil {
		return 0, nil, err
	}
	response, err := client.Post(url+"v1/predict", "application/json", bytes.NewReader(request))
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()

	body, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, nil, err
	}
	var reply struct{ Predictions []classify.Prediction }
	if err := json.Unmarshal(body, &reply); err != nil {
		return 0, nil, fmt.Errorf("%w in %q", err, body)
	}
	return response.StatusCode, reply.Predictions, nil
}

// With the real models, as in CI, the clients go on for a minute.
func TestServeHolds64Clients(t *testing.T) {
	duration := time.Second
	if os.Getenv("LANGKERN_TEST_MODELS") != "" {
		duration = time.Minute
	}
	statuses := loadServer(t, duration)
	check.Equal(t, "the different statuses", len(statuses), 1)
	wantAtLeast(t, "the replies with status 200", statuses[http.StatusOK], concurrentClients)
}

func TestServeAnswersOverloadWith429(t *testing.T) {
	statuses := loadServer(t, time.Second/2, "--max-queue=4")
	check.Equal(t, "the different statuses", len(statuses), 2)
	wantAbove(t, "the replies with status 200", statuses[http.StatusOK], 0)
	wantAbove(t, "the replies with status 429", statuses[http.StatusTooManyRequests], 0)
}

func TestThePageShowsWhyAndKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const markup = "<img src=x onerror=alert(1)> parcel"
	run := runSpec(t, offlineSpec, "seeds.texts.delivery=['"+markup+"', The courier is late]", "chain.accept=none")
	serve := langkern(t, "serve", run.dir, "--listen=0")
	serve.Env = append(serve.Env, "LANGKERN_SERVE_TOKEN=sesame")
	page := openPage(t, startServer(t, serve), "401", "400")
	const shownError = "#error:not([hidden])"
	wantSameRows(t, "the error with no token", page.visibleTexts(shownError), []string{"This server needs its token."})

	// Each row of the explanation has a share, a label and a sentence.
	page.typeInto("#token", "sesame")
	page.typeInto("#text", markup+"\r")
	cells := page.visibleTexts("#answer:not([hidden]) #why td")
	check.Equal(t, "the label", page.visibleTexts("#label")[0], "delivery")
	if !strings.HasPrefix(cells[0], "+") {
		t.Errorf("got the first share %q, want a positive one", cells[0])
	}
	check.Equal(t, "the first sentence", cells[2], markup)
	check.Equal(t, "the last cell", cells[len(cells)-1], "In all")
	check.Equal(t, "the page's images", evaluate[int](page, "document.images.length"), 0)

	evaluate[string](page, `document.getElementById("text").value = " "`)
	page.click("button")
	wantContains(t, "the error with no text", page.visibleTexts(shownError)[0], "empty")
	check.Equal(t, "the labels shown with no text", len(page.visibleTexts("#label")), 0)
}
