package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/langkern/langkern/internal/atomicfile"
)

var (
	repoNamePattern = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	commitPattern   = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// ValidName reports whether name has the form of a repository's name, such as intfloat/e5-small-v2.
func ValidName(name string) bool {
	return repoNamePattern.MatchString(name) && !strings.Contains(name, "..")
}

// Progress is told how many bytes of a file have arrived.
type Progress func(file string, done, total int64)

// Repo is one commit of a repository.
//
// A branch or tag means the commit that the cache has for it, and the hub is asked only if the cache has none. So a
// model never changes between two runs by itself.
type Repo struct {
	client   *Client
	name     string
	url      string
	dir      string
	revision string
	// commit is the commit that revision stands for. It is empty until that is known.
	commit   string
	progress Progress
}

// Model returns a model's repository at a branch, tag or commit. progress may be nil.
func (c *Client) Model(name, revision string, progress Progress) *Repo {
	return c.repo("models", c.endpoint, name, revision, progress)
}

// Dataset returns a data set's repository at a branch, tag or commit. progress may be nil.
func (c *Client) Dataset(name, revision string, progress Progress) *Repo {
	return c.repo("datasets", c.endpoint+"/datasets", name, revision, progress)
}

func (c *Client) repo(kind, baseURL, name, revision string, progress Progress) *Repo {
	if progress == nil || c.quiet {
		progress = func(string, int64, int64) {}
	}
	r := &Repo{
		client:   c,
		name:     name,
		url:      baseURL + "/" + name,
		dir:      filepath.Join(c.cacheDir, kind+"--"+strings.ReplaceAll(name, "/", "--")),
		revision: revision,
		progress: progress,
	}
	r.commit = r.cachedCommit()
	return r
}

// cachedCommit returns the commit that the revision stands for, or "" if only the hub can tell.
func (r *Repo) cachedCommit() string {
	if commitPattern.MatchString(r.revision) {
		return r.revision
	}
	content, _ := os.ReadFile(r.refPath())
	if commit := strings.TrimSpace(string(content)); commitPattern.MatchString(commit) {
		return commit
	}
	return ""
}

// Commit returns the commit's hash. It is always known once [Repo.File] has succeeded.
func (r *Repo) Commit() string { return r.commit }

// File returns the local path of a file, which it downloads if the cache lacks it. If the commit has no such file, the
// error wraps [fs.ErrNotExist].
func (r *Repo) File(ctx context.Context, name string) (string, error) {
	if !ValidName(r.name) || !filepath.IsLocal(name) || !filepath.IsLocal(r.revision) {
		return "", fmt.Errorf("%q at %q in %q is not a name that the hub can have", name, r.revision, r.name)
	}
	if r.commit != "" {
		if path := r.snapshotPath(name); exists(path) {
			return path, nil
		}
		if exists(r.noExistPath(name)) {
			return "", r.notFound(name)
		}
	}
	if r.client.offline {
		return "", fmt.Errorf("%w: HF_HUB_OFFLINE is set, and %s of %s is not in %s",
			ErrUnreachable, name, r.name, r.client.cacheDir)
	}
	return r.fetch(ctx, name)
}

// fetch asks the hub for a file, and records its answer in the cache.
func (r *Repo) fetch(ctx context.Context, name string) (string, error) {
	file, err := r.fetchMetadata(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && r.commit != "":
		// The record only saves asking again, so a failure to write it does no harm.
		_ = atomicfile.WriteBytes(r.noExistPath(name), nil)
		return "", r.notFound(name)
	case errors.Is(err, fs.ErrNotExist):
		// Nothing has been found at this revision, so it may be the revision or the repository that is missing.
		return "", fmt.Errorf("%s at %s has no %s: %w", r.name, r.revision, name, ErrRefused)
	case err != nil:
		return "", err
	}

	if r.commit == "" {
		r.commit = file.commit
		if err := atomicfile.WriteBytes(r.refPath(), []byte(r.commit)); err != nil {
			return "", err
		}
	}
	path := r.snapshotPath(name)
	if err := r.addToCache(ctx, file, path); err != nil {
		return "", fmt.Errorf("downloading %s of %s: %w", name, r.name, err)
	}
	return path, nil
}

func (r *Repo) notFound(name string) error {
	return fmt.Errorf("%s has no %s: %w", r.name, name, fs.ErrNotExist)
}

func (r *Repo) refPath() string { return filepath.Join(r.dir, "refs", r.revision) }

func (r *Repo) snapshotPath(name string) string {
	return filepath.Join(r.dir, "snapshots", r.commit, filepath.FromSlash(name))
}

func (r *Repo) noExistPath(name string) string {
	return filepath.Join(r.dir, ".no_exist", r.commit, filepath.FromSlash(name))
}

// exists follows links, so it is false for a link whose blob has been deleted.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
