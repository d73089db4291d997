package host

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/langkern/langkern/core/internal/component"
	"github.com/langkern/langkern/internal/check"
)

func TestASecretInAnOptionIsRefusedAndMasked(t *testing.T) {
	const secret = "0123456789abcdefghijklmn"
	for _, c := range []struct{ options, blamed string }{
		{`{"base_url": "http://h/v1?api-key=SECRET"}`, "base_url"},
		{`{"base_url": "http://h/v1?api-version=1&Access_Token=SECRET"}`, "base_url"},
		{`{"base_url": "http://h/v1#key=SECRET"}`, "base_url"},
		{`{"base_url": "http://h/v1?x=sk-SECRET"}`, "base_url"},
		{`{"base_url": "http://h/v1?k=SECRET"}`, "base_url"},
		{`{"base_url": "http://h/sk-SECRET/v1"}`, "base_url"},
		{`{"base_url": "https://me:SECRET@h/v1"}`, "base_url"},
		{`{"database": "postgres://me:SECRET@h/db"}`, "database"},
		{`{"extra": {"api_key": "SECRET"}}`, "extra.api_key"},
		{`{"extra": {"headers": {"Authorization": "Bearer SECRET"}}}`, "extra.headers.Authorization"},
		{`{"kernels": [{"plugin": "k", "token": "SECRET"}]}`, "kernels.0.token"},
		{`{"command": ["serve", "--api-key", "SECRET"]}`, "command.2"},
		{`{"command": ["env", "HF_TOKEN=SECRET", "serve"]}`, "command.1"},
		{`{"command": ["serve", "--url=http://h?key=SECRET"]}`, "command.1"},
	} {
		options := strings.ReplaceAll(c.options, "SECRET", secret)
		_, err := ControlsOf(component.Choice{Options: json.RawMessage(options)})
		check.Fails(t, err, c.blamed+": holds a key", KeyOption)
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("the error repeats the secret: %v", err)
		}
		if masked := MaskSecrets(options); strings.Contains(masked, secret) {
			t.Errorf("masking left %s", masked)
		}
	}
}

func TestHarmlessOptionsAreNotTakenForSecrets(t *testing.T) {
	for _, options := range []string{
		`{"base_url": "https://h/openai/v1?api-version=2025-04-01-preview", "api_key_env": "AZURE_OPENAI_API_KEY"}`,
		`{"base_url": "https://h/v1/0123456789abcdef0123456789abcdef/@cf/openai", "key_header": "api-key"}`,
		`{"base_url": "https://h/v1?deployment=gpt-4o-mini-2024-07-18&project_id=0123456789abcdef0123456789"}`,
		`{"extra": {"prompt_cache_key": "experiment-2026-0123456789", "max_tokens": 5}}`,
		`{"pad_token": "<|endoftext|>", "token": "[CLS]", "revision": "ffb93f3bd4047442299a41ebb6fa998a38507c52"}`,
		`{"user": "Is http://h?key=1 safe? My password=forgotten"}`,
		`{"command": ["python3", "-m", "plugin", "--max-tokens", "100000000"]}`,
	} {
		if err := CheckSecrets(json.RawMessage(options)); err != nil {
			t.Errorf("%s: got %v, want no error", options, err)
		}
	}
	const typed = "models.writer={base_url: 'http://h/v1?api-version=1', api_key_env: MY_KEY}"
	if got := MaskSecrets(typed); got != typed {
		t.Errorf("masking gave %s, want it unchanged", got)
	}
}
