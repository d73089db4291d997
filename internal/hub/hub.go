// Package hub downloads files from Hugging Face into the cache that its own tools use.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/langkern/langkern/internal/atomicfile"
)

// Variables lists the environment variables that [New] reads.
func Variables() []string {
	return []string{
		"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME", "HF_ENDPOINT", "HF_TOKEN", "HF_TOKEN_PATH",
		"HF_HUB_OFFLINE", "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT", "HF_HUB_DISABLE_PROGRESS_BARS",
	}
}

var (
	// ErrUnreachable marks a file that is not cached, and could not be asked for.
	ErrUnreachable = errors.New("the Hugging Face hub cannot be reached")
	// ErrRefused marks a repository that does not exist, or is closed to this user.
	ErrRefused = errors.New("it does not exist, or needs an HF_TOKEN with access")

	repoName   = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// ValidName reports whether name has the form of a repository's name.
func ValidName(name string) bool { return repoName.MatchString(name) && !strings.Contains(name, "..") }

// Client is the hub and the local cache.
type Client struct {
	endpoint, cache, token string
	offline, quiet         bool
	// askTimeout bounds a request for a file's details, and stallTimeout a silence in a download.
	askTimeout, stallTimeout time.Duration
	retryPause               time.Duration
}

// New configures a client from the variables that Hugging Face's tools read.
func New(getenv func(string) string) *Client {
	on := func(name string) bool {
		return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(getenv(name)))
	}
	seconds := func(name string, fallback time.Duration) time.Duration {
		if s, err := strconv.ParseFloat(getenv(name), 64); err == nil && s > 0 {
			return time.Duration(min(s, 86400) * float64(time.Second))
		}
		return fallback
	}
	user, _ := os.UserHomeDir()
	home := cmp.Or(getenv("HF_HOME"), filepath.Join(cmp.Or(getenv("XDG_CACHE_HOME"), filepath.Join(user, ".cache")), "huggingface"))
	saved, _ := os.ReadFile(cmp.Or(getenv("HF_TOKEN_PATH"), filepath.Join(home, "token")))
	return &Client{
		endpoint:     strings.TrimRight(cmp.Or(getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		cache:        cmp.Or(getenv("HF_HUB_CACHE"), getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub")),
		token:        strings.TrimSpace(cmp.Or(getenv("HF_TOKEN"), string(saved))),
		offline:      on("HF_HUB_OFFLINE"),
		quiet:        on("HF_HUB_DISABLE_PROGRESS_BARS"),
		askTimeout:   seconds("HF_HUB_ETAG_TIMEOUT", 10*time.Second),
		stallTimeout: seconds("HF_HUB_DOWNLOAD_TIMEOUT", 30*time.Second),
		retryPause:   time.Second,
	}
}

// Progress is told how many bytes of a file have arrived.
type Progress func(file string, done, total int64)

// Repo is one commit of a repository. A branch or tag means the commit that the cache has for it,
// and the hub is asked only when there is none: a model never changes between runs by itself.
type Repo struct {
	client           *Client
	name, url, dir   string
	revision, commit string
	progress         Progress
}

// Model returns a model's repository at a branch, tag or commit.
func (c *Client) Model(name, revision string, progress Progress) *Repo {
	return c.repo("models", c.endpoint, name, revision, progress)
}

// Dataset returns a data set's repository at a branch, tag or commit.
func (c *Client) Dataset(name, revision string, progress Progress) *Repo {
	return c.repo("datasets", c.endpoint+"/datasets", name, revision, progress)
}

func (c *Client) repo(kind, base, name, revision string, progress Progress) *Repo {
	if progress == nil || c.quiet {
		progress = func(string, int64, int64) {}
	}
	r := &Repo{
		client: c, name: name, url: base + "/" + name, revision: revision, progress: progress,
		dir: filepath.Join(c.cache, kind+"--"+strings.ReplaceAll(name, "/", "--")),
	}
	ref, _ := os.ReadFile(filepath.Join(r.dir, "refs", revision))
	for _, candidate := range []string{strings.TrimSpace(string(ref)), revision} {
		if commitHash.MatchString(candidate) {
			r.commit = candidate
		}
	}
	return r
}

// Commit returns the commit's hash, which is known once a file has been found.
func (r *Repo) Commit() string { return r.commit }

// File returns the local path of a file, downloading it if need be. The error wraps
// [fs.ErrNotExist] if the commit has no such file.
func (r *Repo) File(ctx context.Context, name string) (string, error) {
	if !ValidName(r.name) || !filepath.IsLocal(name) || !filepath.IsLocal(r.revision) {
		return "", fmt.Errorf("%q at %q in %q is not a name that the hub can have", name, r.revision, r.name)
	}
	at := func(folder string) string { return filepath.Join(r.dir, folder, r.commit, filepath.FromSlash(name)) }
	missing := fmt.Errorf("%s has no %s: %w", r.name, name, fs.ErrNotExist)
	if r.commit != "" {
		if _, err := os.Stat(at("snapshots")); err == nil {
			return at("snapshots"), nil
		}
		if _, err := os.Stat(at(".no_exist")); err == nil {
			return "", missing
		}
	}
	if r.client.offline {
		return "", fmt.Errorf("%w: HF_HUB_OFFLINE is set, and %s of %s is not in %s", ErrUnreachable, name, r.name, r.client.cache)
	}

	file, err := r.ask(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && r.commit != "":
		_ = atomicfile.WriteBytes(at(".no_exist"), nil) // only saves asking again
		return "", missing
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s at %s has no %s: %w", r.name, r.revision, name, ErrRefused)
	case err != nil:
		return "", err
	}
	if r.commit == "" {
		r.commit = file.commit
		if err := atomicfile.WriteBytes(filepath.Join(r.dir, "refs", r.revision), []byte(r.commit)); err != nil {
			return "", err
		}
	}
	if err := r.fetch(ctx, file, at("snapshots")); err != nil {
		return "", fmt.Errorf("downloading %s of %s: %w", name, r.name, err)
	}
	return at("snapshots"), nil
}
