package bucket

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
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

// profileError returns the error from opening a bucket with a credentials file that has the given content.
func profileError(t *testing.T, content string) error {
	file := check.File(t, t.TempDir(), "credentials", content)
	getenv := environment(t, "AWS_ACCESS_KEY_ID", "", "AWS_SHARED_CREDENTIALS_FILE", file)
	_, err := Folder(t.Context(), "s3://results", getenv)
	return err
}

func TestAProfilesOwnProblemIsReported(t *testing.T) {
	// With no token in this home folder, the login fails before any request.
	t.Setenv("HOME", t.TempDir())
	const profile = "[mine]\nsso_role_name = r\nsso_account_id = 1\nsso_start_url = http://login.invalid\n"
	check.Fails(t, profileError(t, profile), "aws sso login")
}

func TestABrokenProfileIsNotQuoted(t *testing.T) {
	for _, line := range []string{
		"aws_secret_access_key hush", "= hush", "[other hush", `"key = hush`, `key = """hush`, "key = `hush",
	} {
		err := profileError(t, "[mine]\n"+line+"\n")
		check.Fails(t, err, "KEY = VALUE")
		if strings.Contains(err.Error(), "hush") {
			t.Errorf("got the error %q, want one without the line", err)
		}
	}
}

// guardedFolder returns a folder in a bucket that has only the file "present", and that refuses to say whether it has
// the file with the given name.
func guardedFolder(t *testing.T, forbidden string) store.Folder {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/"+forbidden):
			w.WriteHeader(http.StatusForbidden)
		case path.Base(r.URL.Path) == "present":
			w.Header().Set("Last-Modified", "Wed, 21 Oct 2015 07:28:00 GMT")
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	getenv := environment(t, "AWS_ENDPOINT_URL", server.URL, "AWS_REGION", "us-east-1")
	return check.Must(Folder(t.Context(), "s3://results", getenv))(t)
}

func TestOnlyAMissingObjectIsAbsent(t *testing.T) {
	f := guardedFolder(t, "forbidden")
	check.Equal(t, "whether present exists", check.Must(f.Exists("present"))(t), true)
	check.Equal(t, "whether missing exists", check.Must(f.Exists("missing"))(t), false)
	_, err := f.Exists("forbidden")
	check.Fails(t, err, "s3://results/forbidden", "Access Denied")
}

func TestAnOlderSummaryDoesNotStandInForOneThatCannotBeRead(t *testing.T) {
	_, err := store.LatestSummary(guardedFolder(t, store.UnfinishedDir+"/"+store.SummaryFile))
	check.Fails(t, err, "Access Denied")
}
