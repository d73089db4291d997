package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/langkern/langkern/core/internal/component"
)

const (
	// SyncEvery is how old a worker's view of the other workers' spending may be.
	SyncEvery = time.Second
	// maxPartBytes is the size at which a worker begins another file.
	maxPartBytes = 64 << 10
)

// Ledger records what every command and worker so far has spent on a folder's runs. Budgets are checked against it.
//
// A command appends a line to spent.jsonl as each reply arrives, so killing it loses nothing. Workers may be writing
// to a bucket, where nothing can be appended. So each worker has its own files, spent/NAME-PART.jsonl, and rewrites
// the last of them whole.
type Ledger struct {
	folder Folder

	mu sync.Mutex
	// own is what spent.jsonl held when it was read, plus what this process has charged since.
	own spending
	// others has the other workers' files, by name.
	others map[string]spending
	// file is spent.jsonl, once a command has charged something.
	file io.WriteCloser
	// worker is nil for a command.
	worker *workerFiles
}

// workerFiles is the state of the files that one worker writes.
type workerFiles struct {
	name string
	// part numbers the current file, and content is what that file holds.
	part    int
	content []byte
	// unwritten has the charges since the last flush, by run.
	unwritten map[string]component.Usage
	lastSync  time.Time
}

// spending is the sum of one file's lines.
type spending struct {
	total component.Usage
	byRun map[string]component.Usage
	// size is the file's size in bytes. A file only grows, so one of the same size need not be read again.
	size int64
}

func (s *spending) add(run string, u component.Usage) {
	s.total = s.total.Add(u)
	s.byRun[run] = s.byRun[run].Add(u)
}

// OpenLedger reads a folder's ledger, for the one command that has claimed the folder.
func OpenLedger(f Folder) (*Ledger, error) {
	own, err := readSpending(f, LedgerFile)
	if err != nil {
		return nil, err
	}
	l := &Ledger{folder: f, own: own, others: map[string]spending{}}
	if err := l.readOthers(); err != nil {
		return nil, err
	}
	return l, nil
}

// OpenWorkerLedger reads a folder's ledger, for one of many workers. The worker's charges are written only by
// [Ledger.Flush] and [Ledger.Sync].
func OpenWorkerLedger(f Folder) (*Ledger, error) {
	l, err := OpenLedger(f)
	if err != nil {
		return nil, err
	}
	l.worker = &workerFiles{
		name:      strings.ToLower(rand.Text()),
		unwritten: map[string]component.Usage{},
		lastSync:  time.Now(),
	}
	return l, nil
}

// Charge records calls that were made for a run.
func (l *Ledger) Charge(run string, u component.Usage) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.own.add(run, u)
	if l.worker != nil {
		l.worker.unwritten[run] = l.worker.unwritten[run].Add(u)
		return nil
	}

	if l.file == nil {
		file, err := l.folder.Append(LedgerFile)
		if err != nil {
			return err
		}
		l.file = file
	}
	return writeLedgerLine(l.file, run, u)
}

// Spent returns what all runs together have used, and what the given run has.
func (l *Ledger) Spent(run string) (total, ofRun component.Usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	total = l.own.total
	ofRun = l.own.byRun[run]
	for _, other := range l.others {
		total = total.Add(other.total)
		ofRun = ofRun.Add(other.byRun[run])
	}
	return total, ofRun
}

// Flush writes a worker's charges. For a command it does nothing.
func (l *Ledger) Flush() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.flush()
}

// Sync writes a worker's charges and reads the other workers', at most once in [SyncEvery].
// For a command it does nothing.
func (l *Ledger) Sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.worker == nil || time.Since(l.worker.lastSync) < SyncEvery {
		return nil
	}
	began := time.Now()
	writeErr := l.flush()
	readErr := l.readOthers()
	if err := errors.Join(writeErr, readErr); err != nil {
		return err
	}
	l.worker.lastSync = began
	return nil
}

// Close closes spent.jsonl. It does not flush a worker's charges.
func (l *Ledger) Close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}

func (l *Ledger) flush() error {
	w := l.worker
	if w == nil || len(w.unwritten) == 0 {
		return nil
	}
	content := bytes.NewBuffer(slices.Clip(w.content))
	for _, run := range slices.Sorted(maps.Keys(w.unwritten)) {
		if err := writeLedgerLine(content, run, w.unwritten[run]); err != nil {
			return err
		}
	}
	name := fmt.Sprintf("%s-%d.jsonl", w.name, w.part)
	if err := l.folder.In(LedgerDir).WriteBytes(name, content.Bytes()); err != nil {
		return err
	}

	clear(w.unwritten)
	w.content = content.Bytes()
	if len(w.content) >= maxPartBytes {
		w.part++
		w.content = nil
	}
	return nil
}

// readOthers reads those of the other workers' files that are new or have grown.
func (l *Ledger) readOthers() error {
	dir := l.folder.In(LedgerDir)
	sizes, err := dir.List()
	if err != nil {
		return err
	}
	for name, size := range sizes {
		isOwn := l.worker != nil && strings.HasPrefix(name, l.worker.name)
		if isOwn || path.Ext(name) != ".jsonl" {
			continue
		}
		if known, ok := l.others[name]; ok && known.size >= size {
			continue
		}
		s, err := readSpending(dir, name)
		if err != nil {
			return err
		}
		l.others[name] = s
	}
	return nil
}

// ledgerLine is a line of any of the ledger's files.
type ledgerLine struct {
	Format         int     `json:"format"`
	Run            string  `json:"run"`
	Calls          int     `json:"calls"`
	Tokens         int     `json:"tokens"`
	Dollars        float64 `json:"dollars"`
	EstimatedCalls int     `json:"estimated_calls,omitempty"`
	UnpricedCalls  int     `json:"unpriced_calls,omitempty"`
}

// usage counts a negative amount as 0. A stored ledger may hold one that a service reported, and it must not
// increase what is left of a budget.
func (l ledgerLine) usage() component.Usage {
	return component.Usage{
		Calls:          l.Calls,
		Tokens:         max(0, l.Tokens),
		Dollars:        max(0, l.Dollars),
		EstimatedCalls: l.EstimatedCalls,
		UnpricedCalls:  l.UnpricedCalls,
	}
}

func writeLedgerLine(w io.Writer, run string, u component.Usage) error {
	return json.NewEncoder(w).Encode(ledgerLine{
		Format:         ResultFormat,
		Run:            run,
		Calls:          u.Calls,
		Tokens:         u.Tokens,
		Dollars:        u.Dollars,
		EstimatedCalls: u.EstimatedCalls,
		UnpricedCalls:  u.UnpricedCalls,
	})
}

// readSpending adds up a file's lines. It skips a line that was cut short, and takes a missing file as empty.
func readSpending(f Folder, name string) (spending, error) {
	data, err := f.ReadFile(name)
	if ignoreMissing(err) != nil {
		return spending{}, err
	}
	s := spending{byRun: map[string]component.Usage{}, size: int64(len(data))}
	for text := range bytes.Lines(data) {
		var line ledgerLine
		err := json.Unmarshal(text, &line)
		if line.Format > ResultFormat {
			return spending{}, &NewerError{Path: f.Path(name), Format: line.Format, Ours: ResultFormat}
		}
		if err == nil {
			s.add(line.Run, line.usage())
		}
	}
	return s, nil
}
