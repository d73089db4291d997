package hub

import (
	"context"
	"crypto/sha1" // git identifies small files by this hash
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPollInterval = 200 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// addToCache downloads a file's blob if the cache lacks it, and makes path a link to it. It takes the same lock as
// Hugging Face's tools do, so several processes may ask for one file at once.
func (r *Repo) addToCache(ctx context.Context, file metadata, path string) error {
	blob := filepath.Join(r.dir, "blobs", file.checksum)
	lockPath := filepath.Join(r.client.cacheDir, ".locks", filepath.Base(r.dir), file.checksum+".lock")
	for _, p := range []string{blob, path, lockPath} {
		if err := os.MkdirAll(filepath.Dir(p), 0o777); err != nil {
			return err
		}
	}

	lock := flock.New(lockPath)
	if _, err := lock.TryLockContext(ctx, lockPollInterval); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if exists(path) {
		return nil // another process added it while this one waited for the lock
	}

	if !exists(blob) {
		if err := r.download(ctx, file, blob); err != nil {
			return err
		}
	}
	return linkOrMove(blob, path)
}

// linkOrMove makes path a relative link to blob. Where links are not allowed, as for most users of Windows, it moves
// the blob to path.
func linkOrMove(blob, path string) error {
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	_ = os.Remove(path) // there may be an old link whose blob was deleted
	if os.Symlink(target, path) != nil {
		return os.Rename(blob, path)
	}
	return nil
}

// download writes a file to blob, and verifies its checksum. A download that breaks off leaves a partial file, from
// which the next one resumes.
func (r *Repo) download(ctx context.Context, file metadata, blob string) error {
	partial, err := os.OpenFile(blob+".incomplete", os.O_CREATE|os.O_RDWR, 0o666)
	if err != nil {
		return err
	}
	sum, err := r.complete(ctx, file, partial)
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if sum != file.checksum {
		_ = os.Remove(partial.Name())
		return fmt.Errorf("its checksum is %s, not %s; the damaged copy was deleted, so try again", sum, file.checksum)
	}
	return os.Rename(partial.Name(), blob)
}

// complete downloads what a partial file lacks, with retries, and returns the checksum of the whole.
func (r *Repo) complete(ctx context.Context, file metadata, partial *os.File) (string, error) {
	err := r.retry(ctx, file.name, func() (bool, error) { return r.resume(ctx, file, partial) })
	if err != nil {
		return "", err
	}
	return computeChecksum(partial, file)
}

// resume makes one request for what a partial file lacks, and reports whether the file has grown.
func (r *Repo) resume(ctx context.Context, file metadata, partial *os.File) (progressed bool, err error) {
	sizeBefore, err := partial.Seek(0, io.SeekEnd)
	if err != nil || sizeBefore >= file.size {
		return false, err
	}

	// The timer cancels the request, unless a read resets it in time.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stallTimer := time.AfterFunc(r.client.stallTimeout, cancel)
	defer stallTimer.Stop()

	response, err := r.request(ctx, http.MethodGet, r.fileURL(file.name), sizeBefore)
	if err != nil {
		return false, err
	}
	defer func() { _ = response.Body.Close() }()
	done := sizeBefore
	if response.StatusCode != http.StatusPartialContent {
		// The server is sending the whole file.
		if done, err = partial.Seek(0, io.SeekStart); err != nil {
			return false, err
		}
	}

	buffer := make([]byte, 256<<10)
	lastReport := time.Now()
	for done < file.size {
		n, readErr := response.Body.Read(buffer)
		stallTimer.Reset(r.client.stallTimeout)
		if _, err := partial.Write(buffer[:n]); err != nil {
			return false, err
		}
		done += int64(n)
		if !r.client.quiet && (done >= file.size || time.Since(lastReport) > progressInterval) {
			r.progress(file.name, done, file.size)
			lastReport = time.Now()
		}
		if readErr != nil && done < file.size {
			return done > sizeBefore, fmt.Errorf(
				"%w: the transfer broke off at byte %d, where the next try goes on: %w", ErrUnreachable, done, readErr)
		}
	}
	return true, nil
}

// computeChecksum hashes a file's content in the way that the length of its expected checksum implies.
func computeChecksum(content io.ReadSeeker, file metadata) (string, error) {
	hash := sha256.New()
	if len(file.checksum) == hex.EncodedLen(sha1.Size) {
		// git hashes this header along with the content.
		hash = sha1.New()
		_, _ = fmt.Fprintf(hash, "blob %d\x00", file.size)
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	if _, err := io.Copy(hash, content); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
