// Command fragile is an outside plugin whose embedder misbehaves on certain texts. A text with CRASH ends the process,
// and one with ONCE does so only the first time. A text with HANG is never answered. One with WAIT is answered once
// the signal "go" is given.
//
// Its one argument is a folder for signals, which are empty files. The plugin gives the signals "died", "hanging" and
// "waiting" to say what it is doing. While there is a signal "broken", it crashes on every text, and does not start.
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

// hanging is held by a call that hangs. All others then wait, as in a plugin that makes one call at a time.
var hanging sync.RWMutex

func signalled(name string) bool {
	_, err := os.Stat(filepath.Join(os.Args[1], name))
	return err == nil
}

func signal(name string) { _ = os.WriteFile(filepath.Join(os.Args[1], name), nil, 0o600) }

func (embedder) Embed(_ context.Context, items []plugin.Item) ([]plugin.Embedding, error) {
	embeddings := make([]plugin.Embedding, len(items))
	for i, item := range items {
		misbehaveOn(item.Text)
		embeddings[i].Vector = bagOfWords(item.Text)
	}
	hanging.RLock()
	defer hanging.RUnlock()
	return embeddings, nil
}

// segfaultStatus is the exit status that a shell reports for a segmentation fault.
const segfaultStatus = 139

func misbehaveOn(text string) {
	switch {
	case strings.Contains(text, "CRASH") || signalled("broken"):
		os.Exit(segfaultStatus)
	case strings.Contains(text, "ONCE") && !signalled("died"):
		signal("died")
		os.Exit(segfaultStatus)
	case strings.Contains(text, "HANG"):
		hanging.Lock()
		signal("hanging")
		time.Sleep(time.Hour)
	case strings.Contains(text, "WAIT"):
		signal("waiting")
		for !signalled("go") {
			time.Sleep(5 * time.Millisecond)
		}
	}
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
