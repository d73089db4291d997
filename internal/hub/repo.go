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

// Progress is told how many bytes of a file have arrived. When the hub asks for a wait, it is called once with both
// counts at 0, and file then has the file's name followed by a message for the user.
type Progress func(file string, done, total int64)

// Repo is one commit of a repository.
//
// A branch or tag means the commit that the cache has for it, and the hub is asked only if the cache has none. So a
// model never changes between two runs by itself. A Repo is not safe for concurrent use.
type Repo struct {
	client   *Client
	name     string
	url      string
	apiURL   string
	dir      string
	revision string
	// commit is the commit that revision stands for. It is empty until that is known.
	commit   string
	progress Progress

	// listed has the names in the hub's list of the commit's files. It is nil until that list has been needed.
	listed []string
	// singleTry turns retries and waiting off, for a request whose answer can be done without.
	singleTry bool
	// unanswered is set once such a request has failed, so that no more are made.
	unanswered bool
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
	if progress == nil {
		progress = func(string, int64, int64) {}
	}
	r := &Repo{
		client:   c,
		name:     name,
		url:      baseURL + "/" + name,
		apiURL:   c.endpoint + "/api/" + kind + "/" + name,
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

// File returns the local path of a file, which it downloads if the cache lacks it. The error wraps [fs.ErrNotExist]
// only if the commit is known to have no such file.
func (r *Repo) File(ctx context.Context, name string) (string, error) {
	if !ValidName(r.name) || !filepath.IsLocal(name) || !filepath.IsLocal(r.revision) {
		return "", fmt.Errorf("%q at %q in %q is not a name that the hub can have", name, r.revision, r.name)
	}
	if r.commit == "" {
		return r.fetch(ctx, name)
	}
	if path := r.snapshotPath(name); exists(path) {
		return path, nil
	}

	absence := r.recordedAbsence(name)
	if absence == confirmed {
		return "", r.notFound(name)
	}
	if absence == unconfirmed || r.canDoWithout(name) {
		return r.fetchIfQuick(ctx, name)
	}
	return r.fetch(ctx, name)
}

// fetch downloads a file into the cache.
func (r *Repo) fetch(ctx context.Context, name string) (string, error) {
	if r.client.offline {
		return "", fmt.Errorf("%w: HF_HUB_OFFLINE is set, and %s", ErrUnreachable, r.notCached(name))
	}
	file, err := r.locate(ctx, name)
	if errors.Is(err, ErrUnreachable) && r.partlyCached() {
		return "", fmt.Errorf("%w; %s", err, r.notCached(name))
	}
	if err != nil {
		return "", err
	}
	return r.store(ctx, file)
}

// fetchIfQuick is like fetch, but it asks the hub only once. With no answer, it takes the file for absent.
func (r *Repo) fetchIfQuick(ctx context.Context, name string) (string, error) {
	if r.client.offline || r.unanswered {
		return "", r.notFound(name)
	}
	r.singleTry = true
	file, err := r.locate(ctx, name)
	r.singleTry = false

	switch {
	case err == nil:
		return r.store(ctx, file)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errWithheld), ctx.Err() != nil:
		return "", err
	}
	r.unanswered = true
	return "", r.notFound(name)
}

// locate asks the hub about a file, and records in the cache whether the commit has it.
func (r *Repo) locate(ctx context.Context, name string) (metadata, error) {
	file, err := r.fetchMetadata(ctx, name)
	if missing := (*missingError)(nil); errors.As(err, &missing) {
		return metadata{}, r.confirmAbsence(ctx, name, missing)
	}
	if err != nil {
		return metadata{}, err
	}
	if err := r.setCommit(file.commit); err != nil {
		return metadata{}, err
	}
	r.forgetAbsence(name)
	return file, nil
}

// store downloads a file that the commit is known to have.
func (r *Repo) store(ctx context.Context, file metadata) (string, error) {
	path := r.snapshotPath(file.name)
	if err := r.addToCache(ctx, file, path); err != nil {
		return "", fmt.Errorf("downloading %s of %s: %w", file.name, r.name, withoutNotExist(err))
	}
	return path, nil
}

// setCommit records the commit that the revision stands for, unless that is known already.
func (r *Repo) setCommit(commit string) error {
	if r.commit != "" {
		return nil
	}
	r.commit = commit
	return withoutNotExist(atomicfile.WriteBytes(r.refPath(), []byte(commit)))
}

// withoutNotExist keeps a fault of the local disk, such as a cache behind a broken link, from being taken to mean that
// the commit has no such file.
func withoutNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New(err.Error())
	}
	return err
}

// partlyCached reports whether the cache has some of the commit's files.
func (r *Repo) partlyCached() bool { return r.commit != "" && exists(r.snapshotPath("")) }

// notCached says what the cache lacks, and what to do about it.
func (r *Repo) notCached(name string) string {
	problem := fmt.Sprintf("%s of %s is not in %s", name, r.name, r.client.cacheDir)
	if r.partlyCached() {
		problem = fmt.Sprintf("%s has part of %s, but neither %s nor a record that there is no such file",
			r.client.cacheDir, r.name, name)
	}
	return problem + "; run this once online, and it will then work offline"
}

func (r *Repo) notFound(name string) error {
	return fmt.Errorf("%s has no %s: %w", r.name, name, fs.ErrNotExist)
}

func (r *Repo) refPath() string { return filepath.Join(r.dir, "refs", r.revision) }

func (r *Repo) snapshotPath(name string) string {
	return filepath.Join(r.dir, "snapshots", r.commit, filepath.FromSlash(name))
}

// exists follows links, so it is false for a link whose blob has been deleted.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
