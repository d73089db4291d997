package bucket

// Opening a folder makes no request, so these tests need no server.

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/check"
)

// environment returns a getenv with valid settings, and then the given names and values in turn.
func environment(t *testing.T, changes ...string) func(string) string {
	env := map[string]string{
		"AWS_ENDPOINT_URL":            "http://storage.invalid",
		"AWS_ACCESS_KEY_ID":           "id",
		"AWS_SECRET_ACCESS_KEY":       "secret",
		"AWS_SHARED_CREDENTIALS_FILE": filepath.Join(t.TempDir(), "missing"),
		"AWS_PROFILE":                 "mine",
	}
	for i := 0; i < len(changes); i += 2 {
		env[changes[i]] = changes[i+1]
	}
	return func(name string) string { return env[name] }
}

func TestAPathIsAFolderOnTheDisk(t *testing.T) {
	f := check.Must(Folder(t.Context(), "results/mine", environment(t)))(t)
	if f.Bucket != nil {
		t.Errorf("got the bucket %+v, want none", f.Bucket)
	}
}

func TestALocationGivesTheKeysOfItsFiles(t *testing.T) {
	for location, want := range map[string]string{
		"s3://results":           "summary.json",
		"s3://results/":          "summary.json",
		"s3://results//a b/./c/": "a b/c/summary.json",
	} {
		f := check.Must(Folder(t.Context(), location, environment(t)))(t)
		if got := f.Bucket.(*s3Bucket).key(f.Path(store.SummaryFile)); got != want {
			t.Errorf("in %s the key is %q, want %q", location, got, want)
		}
	}
}

func TestKeysMayComeFromAProfile(t *testing.T) {
	const profile = "[mine]\naws_access_key_id = from-file\naws_secret_access_key = secret\n"
	file := check.File(t, t.TempDir(), "credentials", profile)
	keys := check.Must(findCredentials(environment(t, "AWS_ACCESS_KEY_ID", "", "AWS_SHARED_CREDENTIALS_FILE", file)))(t)
	if got := check.Must(keys.GetWithContext(nil))(t).AccessKeyID; got != "from-file" {
		t.Errorf("got the key %q, want from-file", got)
	}
}

func TestBadLocationsAndSettingsAreRefused(t *testing.T) {
	for _, c := range []struct {
		location string
		changes  []string
		message  string
	}{
		{"gs://results", nil, "is neither a folder nor s3://BUCKET/PREFIX"},
		{"s3://", nil, "s3://: "},
		{"s3://results", []string{"AWS_ENDPOINT_URL", "storage.invalid"}, "must be http:// or https://"},
		{"s3://results", []string{"AWS_ENDPOINT_URL_S3", "http://storage.invalid/s3"}, "with no path"},
		{"s3://results", []string{"AWS_ACCESS_KEY_ID", ""}, "set $AWS_ACCESS_KEY_ID"},
		{"s3://results", []string{"AWS_SECRET_ACCESS_KEY", ""}, "set $AWS_ACCESS_KEY_ID"},
	} {
		_, err := Folder(t.Context(), c.location, environment(t, c.changes...))
		check.Fails(t, err, c.message)
		if !errors.As(err, new(*store.FolderError)) {
			t.Errorf("got the error %v, want a FolderError", err)
		}
	}
}
