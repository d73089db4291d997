// An outside embedder that certain texts crash or hang. Its one argument is a folder for signals: it
// does not start while that has a file named broken, and it makes files there to say what it is doing.
package main

import (
	"context"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/langkern/langkern/core/plugin"
)

type options struct {
	// Name tells components apart, so that they do not share limits.
	Name string `json:"name"`
}

type embedder struct{}

// stuck is held by a call that hangs. All others then wait, as in a plugin that makes one call at a time.
var stuck sync.RWMutex

func signalled(name string) bool {
	_, err := os.Stat(filepath.Join(os.Args[1], name))
	return err == nil
}

func signal(name string) { _ = os.WriteFile(filepath.Join(os.Args[1], name), nil, 0o600) }

func (embedder) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	var out []plugin.Embedding
	for _, item := range items {
		switch {
		case strings.Contains(item.Text, "CRASH") || signalled("broken"):
			os.Exit(139)
		case strings.Contains(item.Text, "ONCE") && !signalled("died"):
			signal("died")
			os.Exit(139)
		case strings.Contains(item.Text, "HANG"):
			stuck.Lock()
			signal("hanging")
			time.Sleep(time.Hour)
		case strings.Contains(item.Text, "WAIT"):
			signal("waiting")
			for !signalled("go") {
				time.Sleep(5 * time.Millisecond)
			}
		}
		out = append(out, plugin.Embedding{Vector: bagOfWords(item.Text)})
	}
	stuck.RLock()
	defer stuck.RUnlock()
	return out, nil
}

func bagOfWords(text string) []float32 {
	vector := make([]float32, 64)
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		vector[crc32.ChecksumIEEE([]byte(word))%64]++
	}
	return vector
}

func open(_ context.Context, _ plugin.Env, _ options) (plugin.Embedder, error) {
	return embedder{}, nil
}

func main() {
	if signalled("broken") {
		os.Exit(1)
	}
	plugin.Serve(plugin.Plugin{Version: "1", Components: []plugin.Component{
		plugin.NewEmbedder("fragile", "A bag of words", options{}, open),
	}})
}
