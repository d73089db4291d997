package cluster

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"github.com/langkern/langkern/core/dataset"
	"github.com/langkern/langkern/core/result"
	"github.com/langkern/langkern/core/runner"
	"github.com/langkern/langkern/internal/atomicfile"
	"github.com/langkern/langkern/internal/bucket"
	"github.com/langkern/langkern/internal/checksum"
)

// keptSweeps is how many a worker holds in memory before it lets go of those that it is not working on.
const keptSweeps = 4

// opened is a sweep as one worker holds it.
type opened struct {
	address
	// users is guarded by the worker's lock.
	users int

	mu sync.Mutex // guards loading
	*manifest
	out    result.Folder
	ledger *result.Ledger
	// scratch has the copies of its files, and data its rows, by their checksums.
	scratch string
	data    map[string]*dataset.Data
}

// open returns a sweep, which must be released.
func (w *Worker) open(at address) (*opened, error) {
	w.mu.Lock()
	if w.sweeps[at] == nil {
		for other, s := range w.sweeps {
			if s.users == 0 && (len(w.sweeps) >= keptSweeps || other.Out == at.Out) {
				delete(w.sweeps, other)
				_ = os.RemoveAll(s.scratch)
			}
		}
		w.sweeps[at] = &opened{address: at, data: map[string]*dataset.Data{}}
	}
	s := w.sweeps[at]
	s.users++
	w.mu.Unlock()
	if err := s.load(w); err != nil {
		w.release(s)
		return nil, err
	}
	return s, nil
}

func (w *Worker) release(s *opened) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.users--
}

func (s *opened) load(w *Worker) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scratch != "" {
		return nil
	}
	// An attempt that is cancelled still has files to write.
	if s.out, err = bucket.Folder(context.Background(), s.Out, w.Runner.Getenv); err != nil {
		return err
	}
	if s.manifest, err = readManifest(s.out, s.Manifest); err != nil {
		return err
	}
	if s.ledger, err = result.ShareLedger(s.out); err != nil {
		return err
	}
	s.scratch, err = os.MkdirTemp(w.scratch, "sweep")
	return err
}

// supplies fetches what a variant reads, unless this worker has it.
func (s *opened) supplies(p parcel) (runner.Supplies, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := runner.Supplies{Data: map[string]*dataset.Data{}, Copies: map[string]string{}}
	for key, sum := range p.Data {
		if s.data[sum] == nil {
			var r rows
			content, err := get(s.out, sum)
			if err == nil {
				err = json.Unmarshal(content, &r)
			}
			if err != nil {
				return out, err
			}
			s.data[sum] = r.data()
		}
		out.Data[key] = s.data[sum]
	}
	for name, sum := range p.Files {
		// Readers go by a file's extensions, so a copy keeps its name.
		copied := filepath.Join(s.scratch, checksum.Of([]byte(name+sum)), filepath.Base(name))
		if _, err := os.Stat(copied); err != nil {
			content, err := get(s.out, sum)
			if err == nil {
				err = atomicfile.WriteBytes(copied, content)
			}
			if err != nil {
				return out, err
			}
		}
		out.Copies[name] = copied
	}
	return out, nil
}
