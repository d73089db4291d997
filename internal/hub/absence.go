package hub

// This file decides whether a commit has no such file. Many of a model's files are optional, and a model runs
// differently without one, so a wrong "no" gives wrong results in silence.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/langkern/langkern/internal/atomicfile"
)

// confirmedMarker is the content of the markers that langkern writes. Hugging Face's tools write empty markers, and
// never read one's content. Earlier releases of langkern wrote an empty one after any 404, so those are checked again.
const confirmedMarker = "confirmed by the hub\n"

// maxListSize limits the reply that has a repository's list of files.
const maxListSize = 64 << 20

// errWithheld marks a file that is in a repository's list, but that the server does not give.
var errWithheld = errors.New("the repository lists that file, so check $HF_ENDPOINT and any proxy, or try again")

// missingError is a 404. It does not wrap fs.ErrNotExist, because a mirror or a proxy may send it for a file that
// exists.
type missingError struct {
	answer string
	// commit is set if the hub itself said that this commit has no such file.
	commit string
}

func (e *missingError) Error() string { return e.answer }

// absence is how sure it is, without asking the hub, that a commit has no such file.
type absence int

const (
	unrecorded absence = iota
	unconfirmed
	confirmed
)

func (r *Repo) recordedAbsence(name string) absence {
	if names := r.cachedList(); names != nil {
		if slices.Contains(names, name) {
			return unrecorded
		}
		return confirmed
	}
	if files, ok := knownCommits[r.commit]; ok && !files.has(name) {
		return confirmed
	}

	marker, err := os.ReadFile(r.noExistPath(name))
	switch {
	case err != nil:
		return unrecorded
	case string(marker) == confirmedMarker:
		return confirmed
	}
	return unconfirmed
}

// cachedList returns the names of the commit's files, if Hugging Face's tools have left them in the cache.
func (r *Repo) cachedList() []string {
	var tree struct {
		Version int                 `json:"format_version"`
		Files   map[string]struct{} `json:"files"`
	}
	content, err := os.ReadFile(filepath.Join(r.dir, "trees", r.commit+".json"))
	if err != nil || json.Unmarshal(content, &tree) != nil || tree.Version != 1 {
		return nil
	}
	var names []string
	for name := range tree.Files {
		names = append(names, name)
	}
	return names
}

// confirmAbsence returns the error that a 404 stands for. That is [Repo.notFound] only if the hub said so of this very
// commit, or if the repository's list of files agrees.
func (r *Repo) confirmAbsence(ctx context.Context, name string, missing *missingError) error {
	if r.isCommit(missing.commit) {
		if err := r.setCommit(missing.commit); err != nil {
			return err
		}
		return r.recordAbsence(name)
	}

	err := r.fetchList(ctx, name)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && slices.Contains(r.listed, name):
		r.forgetAbsence(name)
		return fmt.Errorf("%w: %s for %s of %s; %w", ErrUnreachable, missing.Error(), name, r.name, errWithheld)
	case err == nil:
		return r.recordAbsence(name)
	case !r.partlyCached() && (errors.Is(err, ErrRefused) || errors.As(err, new(*missingError))):
		// Nothing has been found at this revision, so it may be the revision or the repository that is missing.
		return fmt.Errorf("%s at %s has no %s: %w", r.name, r.revision, name, ErrRefused)
	}
	return fmt.Errorf("%w: %s for %s of %s, and gave no list of files to confirm that there is no such file (%s)",
		ErrUnreachable, missing.Error(), name, r.name, err.Error())
}

// isCommit reports whether the revision may stand for a commit that a response names.
func (r *Repo) isCommit(commit string) bool {
	return commitPattern.MatchString(commit) && (r.commit == "" || r.commit == commit)
}

// fetchList sets r.listed, if it is not yet set. The name is that of the file in doubt.
func (r *Repo) fetchList(ctx context.Context, name string) error {
	if r.listed != nil {
		return nil
	}
	var info struct {
		Commit string `json:"sha"`
		Files  []struct {
			Name string `json:"rfilename"`
		} `json:"siblings"`
	}
	err := r.retry(ctx, name, func() (progressed bool, err error) {
		ctx, cancel := context.WithTimeout(ctx, r.client.metadataTimeout)
		defer cancel()
		response, err := r.request(ctx, http.MethodGet, r.apiURL+"/revision/"+r.escapedRevision(), 0)
		if err != nil {
			return false, err
		}
		defer func() { _ = response.Body.Close() }()
		if err := json.NewDecoder(io.LimitReader(response.Body, maxListSize)).Decode(&info); err != nil {
			return false, fmt.Errorf("%w: reading the list: %w", ErrUnreachable, err)
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	if len(info.Files) == 0 || !r.isCommit(info.Commit) {
		return errors.New("the list is empty, or is of another commit")
	}
	for _, file := range info.Files {
		r.listed = append(r.listed, file.Name)
	}
	return r.setCommit(info.Commit)
}

// recordAbsence writes a marker, and returns [Repo.notFound].
func (r *Repo) recordAbsence(name string) error {
	// The marker only saves asking again, so a failure to write it does no harm.
	_ = atomicfile.WriteBytes(r.noExistPath(name), []byte(confirmedMarker))
	return r.notFound(name)
}

// forgetAbsence removes a marker that has proved wrong, if there is one.
func (r *Repo) forgetAbsence(name string) { _ = os.Remove(r.noExistPath(name)) }

func (r *Repo) noExistPath(name string) string {
	return filepath.Join(r.dir, ".no_exist", r.commit, filepath.FromSlash(name))
}
