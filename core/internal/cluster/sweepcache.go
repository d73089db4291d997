package cluster

// This file keeps the sweeps that a worker has loaded, so that their runs share one copy of the manifest and the data.

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"github.com/langkern/langkern/core/internal/bucket"
	"github.com/langkern/langkern/core/internal/runner"
	"github.com/langkern/langkern/core/internal/store"
	"github.com/langkern/langkern/internal/atomicfile"
	"github.com/langkern/langkern/internal/checksum"
	"github.com/langkern/langkern/internal/dataset"
)

// maxCachedSweeps is how many sweeps a worker holds before it drops those that it is not working on.
const maxCachedSweeps = 4

// sweepCache holds the sweeps that a worker has loaded. It is safe for concurrent use.
type sweepCache struct {
	// tempDir gets a folder for each sweep.
	tempDir string
	getenv  func(string) string

	mu     sync.Mutex
	sweeps map[sweepRef]*loadedSweep
}

func newSweepCache(tempDir string, getenv func(string) string) *sweepCache {
	return &sweepCache{tempDir: tempDir, getenv: getenv, sweeps: map[sweepRef]*loadedSweep{}}
}

// acquire returns a sweep, and loads it if need be. The caller must release it.
func (c *sweepCache) acquire(ref sweepRef) (*loadedSweep, error) {
	c.mu.Lock()
	sweep := c.sweeps[ref]
	if sweep == nil {
		c.evictFor(ref)
		sweep = &loadedSweep{sweepRef: ref, data: map[string]*dataset.Data{}}
		c.sweeps[ref] = sweep
	}
	sweep.users++
	c.mu.Unlock()

	// Loading may be slow, so it holds only the sweep's own lock.
	if err := sweep.load(c.tempDir, c.getenv); err != nil {
		c.release(sweep)
		return nil, err
	}
	return sweep, nil
}

func (c *sweepCache) release(sweep *loadedSweep) {
	c.mu.Lock()
	defer c.mu.Unlock()
	sweep.users--
}

// evictFor makes room for a new sweep, and drops any other for the same folder. It never drops one that is in use.
// The caller holds the lock.
func (c *sweepCache) evictFor(next sweepRef) {
	for ref, sweep := range c.sweeps {
		unwanted := len(c.sweeps) >= maxCachedSweeps || ref.Out == next.Out
		if unwanted && sweep.users == 0 {
			delete(c.sweeps, ref)
			_ = os.RemoveAll(sweep.tempDir)
		}
	}
}

// loadedSweep is a sweep as one worker holds it.
type loadedSweep struct {
	sweepRef
	// users counts the activities that are using the sweep. The cache's lock guards it.
	users int

	// mu guards loading. Once load has succeeded, only data changes.
	mu sync.Mutex
	*manifest
	folder store.Folder
	ledger *store.Ledger
	// tempDir has the copies of the components' files, and a folder for each attempt.
	tempDir string
	// data has the data sets that have been fetched, by their checksums.
	data map[string]*dataset.Data
}

// load reads the manifest, unless an earlier call has succeeded.
func (s *loadedSweep) load(parentDir string, getenv func(string) string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tempDir != "" {
		return nil
	}

	// The folder does not take an activity's context, because an attempt that is cancelled still has files to write.
	s.folder, err = bucket.Folder(context.Background(), s.Out, getenv)
	if err != nil {
		return err
	}
	s.manifest, err = readManifest(s.folder, s.Manifest)
	if err != nil {
		return err
	}
	s.ledger, err = store.OpenWorkerLedger(s.folder)
	if err != nil {
		return err
	}
	s.tempDir, err = os.MkdirTemp(parentDir, "sweep")
	return err
}

// fetchInputs returns the data sets and the files that a variant reads. It fetches those that the worker lacks.
func (s *loadedSweep) fetchInputs(variant packedVariant) (runner.Supplies, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	inputs := runner.Supplies{Data: map[string]*dataset.Data{}, Copies: map[string]string{}}
	for key, sum := range variant.Data {
		data, err := s.fetchData(sum)
		if err != nil {
			return runner.Supplies{}, err
		}
		inputs.Data[key] = data
	}
	for path, sum := range variant.Files {
		copyPath, err := s.fetchFile(path, sum)
		if err != nil {
			return runner.Supplies{}, err
		}
		inputs.Copies[path] = copyPath
	}
	return inputs, nil
}

func (s *loadedSweep) fetchData(sum string) (*dataset.Data, error) {
	if data := s.data[sum]; data != nil {
		return data, nil
	}
	content, err := readInput(s.folder, sum)
	if err != nil {
		return nil, err
	}
	var packed packedData
	if err := json.Unmarshal(content, &packed); err != nil {
		return nil, err
	}
	s.data[sum] = packed.unpack()
	return s.data[sum], nil
}

// fetchFile returns the path of a local copy of a file that the submitting machine has at originalPath.
func (s *loadedSweep) fetchFile(originalPath, sum string) (string, error) {
	// Readers go by a file's extension, so each copy keeps its name, in a folder of its own.
	dir := filepath.Join(s.tempDir, checksum.Of([]byte(originalPath+sum)))
	copyPath := filepath.Join(dir, filepath.Base(originalPath))
	if _, err := os.Stat(copyPath); err == nil {
		return copyPath, nil
	}

	content, err := readInput(s.folder, sum)
	if err != nil {
		return "", err
	}
	if err := atomicfile.WriteBytes(copyPath, content); err != nil {
		return "", err
	}
	return copyPath, nil
}
