package spec

import (
	"fmt"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestOnlyWhatTheUserTypedAndLoopbackNeedNoTrust(t *testing.T) {
	at := func(address string) string {
		return fmt.Sprintf("models: {writer: {plugin: openai, base_url: %q}}", address)
	}
	const two = "features: [{embedder: {plugin: lexical}}, {embedder: {plugin: p, command: [theirs]}}]"
	for _, c := range []struct {
		text string
		sets []string
		safe bool
	}{
		{at("http://localhost:8080"), nil, true},
		{at("http://[::1]:8080"), nil, true},
		{at("http://localhost.example.com"), nil, false},
		{at("http://example.com/127.0.0.1"), nil, false},
		{at("https://example.com"), []string{"models.writer.api_key_env=KEY"}, false},
		{at("https://example.com"), []string{"models.writer.base_url=https://example.org"}, true},
		{"use: [providers/openrouter]", nil, false},
		{"", []string{"use=providers/openrouter"}, true},
		{"use: [providers/openrouter]", []string{"use=providers/openrouter"}, true},
		{"", []string{"kernel={plugin: p, command: [mine, --fast]}"}, true},
		{"kernel: {plugin: p, Command: [theirs]}", []string{"kernel.command=null"}, false},
		{"sweep: {grid: {kernel: [{plugin: p, command: [theirs]}]}}", nil, false},
		{"search: {kernel: {command: [[theirs]]}}", nil, false},
		{two, []string{"features.0=null"}, false},
	} {
		accesses := mustLoad(t, c.text, c.sets...).ExternalAccesses
		if len(accesses) != 1 {
			t.Fatalf("%s with %v: got %+v, want one access", c.text, c.sets, accesses)
		}
		check.DeepEqual(t, fmt.Sprintf("%s with %v is safe", c.text, c.sets), accesses[0].Safe, c.safe)
	}
}
