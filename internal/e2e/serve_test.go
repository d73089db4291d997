package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/langkern/langkern/core/classify"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/trace"
	"github.com/langkern/langkern/internal/check"
)

// serving starts a server, and returns its address. At the test's end it must shut down cleanly.
func serving(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Cancel, cmd.Stderr = func() error { return cmd.Process.Signal(os.Interrupt) }, t.Output()
	stdout := check.Must(cmd.StdoutPipe())(t)
	check.OK(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); !cmd.ProcessState.Success() {
			t.Errorf("the server ended with %v", cmd.ProcessState)
		}
	})
	line := check.Must(bufio.NewReader(stdout).ReadString('\n'))(t)
	return strings.TrimSpace(strings.TrimPrefix(line, "Listening on ")) + "/"
}

// load has 64 clients ask for a while, and counts the replies by status. Every answer must be the one that its text gets alone.
func load(t *testing.T, duration time.Duration, flags ...string) map[int]int {
	f := run(t, tiny)
	rows := table[trace.Prediction](t, f, result.PredictionsFile)
	want := answers(t, check.Must(classify.Read(f.dir))(t), rows)
	address := serving(t, langkern(t, append([]string{"serve", f.dir, "--listen=0"}, flags...)...))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	defer client.CloseIdleConnections()

	var mu sync.Mutex
	var clients sync.WaitGroup
	statuses, end := map[int]int{}, time.Now().Add(duration)
	for id := range 64 {
		clients.Go(func() {
			for i := id; i == id || (time.Now().Before(end) && !t.Failed()); i++ {
				a, b := i%len(rows), (i*id)%len(rows)
				body, _ := json.Marshal(map[string]any{"texts": []string{rows[a].Text, rows[b].Text}, "explain": 2})
				response, err := client.Post(address+"v1/predict", "application/json", bytes.NewReader(body))
				if err != nil {
					t.Errorf("a reply was lost: %v", err)
					return
				}
				var got struct{ Predictions []classify.Prediction }
				body, _ = io.ReadAll(response.Body)
				if _, err = response.Body.Close(), json.Unmarshal(body, &got); err != nil ||
					response.StatusCode == http.StatusOK && !reflect.DeepEqual(got.Predictions, []classify.Prediction{want[a], want[b]}) {
					t.Errorf("a reply was wrong: %s", body)
				}
				mu.Lock()
				statuses[response.StatusCode]++
				mu.Unlock()
			}
		})
	}
	clients.Wait()
	t.Logf("replies in %s, by status: %v", duration, statuses)
	return statuses
}

// With the real models, as in CI, the clients go on for a minute.
func TestServeHolds64Clients(t *testing.T) {
	duration := time.Second
	if os.Getenv("LANGKERN_TEST_MODELS") != "" {
		duration = time.Minute
	}
	if statuses := load(t, duration); len(statuses) != 1 || statuses[http.StatusOK] < 64 {
		t.Errorf("got %v", statuses)
	}
}

func TestServeAnswersOverloadWith429(t *testing.T) {
	if statuses := load(t, time.Second/2, "--max-queue=4"); len(statuses) != 2 || statuses[http.StatusOK] == 0 || statuses[http.StatusTooManyRequests] == 0 {
		t.Errorf("got %v", statuses)
	}
}

func TestThePageShowsWhyAndKeepsTextAsText(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)> parcel"
	cmd := langkern(t, "serve", run(t, offline, "seeds.texts.delivery=['"+markup+"', The courier is late]", "chain.accept=none").dir, "--listen=0")
	cmd.Env = append(cmd.Env, "LANGKERN_SERVE_TOKEN=sesame")
	p := openPage(t, serving(t, cmd), "401", "400")
	if got := p.texts("#error:not([hidden])"); !slices.Equal(got, []string{"This server needs its token."}) {
		t.Errorf("with no token it says %q", got)
	}
	p.write("#token", "sesame")
	p.write("#text", markup+"\r")
	why := p.texts("#answer:not([hidden]) #why td")
	if label := p.texts("#label"); label[0] != "delivery" || why[0][0] != '+' || why[2] != markup || why[len(why)-1] != "In all" || evaluate[int](p, "document.images.length") != 0 {
		t.Errorf("it shows %q, because of %q", label, why)
	}
	evaluate[string](p, `document.getElementById("text").value = " "`)
	p.click("button")
	if got := p.texts("#error:not([hidden])"); !strings.Contains(got[0], "empty") || len(p.texts("#label")) != 0 {
		t.Errorf("with no text it says %q", got)
	}
}
