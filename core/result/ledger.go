package result

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/langkern/langkern/core/host"
)

const (
	// SyncEvery is how old a worker's view of the others' spending may be.
	SyncEvery = time.Second
	// partBytes is the size at which a worker begins another file, since each is rewritten whole.
	partBytes = 64 << 10
)

// Ledger is what was spent on a folder's runs, by every command and worker so far. A command writes
// to spent.jsonl as replies arrive, so a kill loses none of it. A worker has files of its own in spent/.
type Ledger struct {
	folder Folder

	mu sync.Mutex
	// own is what spent.jsonl held, and what has been charged since. others has the workers' files.
	own    spending
	others map[string]*spending
	file   io.WriteCloser
	share  *share
}

// share is a worker's part of a ledger.
type share struct {
	name    string
	part    int
	written []byte
	unsent  map[string]host.Usage
	synced  time.Time
}

type spending struct {
	total host.Usage
	runs  map[string]host.Usage
	// size is that of its file, which only grows.
	size int64
}

func (s *spending) count(run string, u host.Usage) {
	s.total, s.runs[run] = s.total.Add(u), s.runs[run].Add(u)
}

type ledgerLine struct {
	Format  int     `json:"format"`
	Run     string  `json:"run"`
	Calls   int     `json:"calls"`
	Tokens  int     `json:"tokens"`
	Dollars float64 `json:"dollars"`
	// EstimatedCalls is left out where all tokens were reported.
	EstimatedCalls int `json:"estimated_calls,omitempty"`
	UnpricedCalls  int `json:"unpriced_calls,omitempty"`
}

// usage counts a negative amount as none. A stored ledger may hold one that a service reported, and it
// must not add to what is left of a budget.
func (l ledgerLine) usage() host.Usage {
	return host.Usage{
		Calls:          l.Calls,
		Tokens:         max(0, l.Tokens),
		Dollars:        max(0, l.Dollars),
		EstimatedCalls: l.EstimatedCalls,
		UnpricedCalls:  l.UnpricedCalls,
	}
}

func writeLine(w io.Writer, run string, u host.Usage) error {
	return json.NewEncoder(w).Encode(ledgerLine{
		Format: Format, Run: run, Calls: u.Calls, Tokens: u.Tokens, Dollars: u.Dollars,
		EstimatedCalls: u.EstimatedCalls, UnpricedCalls: u.UnpricedCalls,
	})
}

// readSpending passes over a line that was cut short.
func readSpending(f Folder, name string) (spending, error) {
	data, err := f.ReadFile(name)
	s := spending{runs: map[string]host.Usage{}, size: int64(len(data))}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	for text := range bytes.Lines(data) {
		var line ledgerLine
		if err := json.Unmarshal(text, &line); line.Format > Format {
			return s, &NewerError{f.Path(name), line.Format, Format}
		} else if err == nil {
			s.count(line.Run, line.usage())
		}
	}
	return s, nil
}

// OpenLedger reads a folder's ledger, for the one command that holds the folder.
func OpenLedger(f Folder) (_ *Ledger, err error) {
	l := &Ledger{folder: f, others: map[string]*spending{}}
	if l.own, err = readSpending(f, LedgerFile); err != nil {
		return nil, err
	}
	return l, l.readOthers()
}

// ShareLedger reads a folder's ledger, for one of many workers. Charges are written by [Ledger.Flush].
func ShareLedger(f Folder) (*Ledger, error) {
	l, err := OpenLedger(f)
	if err == nil {
		l.share = &share{name: strings.ToLower(rand.Text()), unsent: map[string]host.Usage{}, synced: time.Now()}
	}
	return l, err
}

func (l *Ledger) readOthers() error {
	dir := l.folder.In(LedgerDir)
	sizes, err := dir.List()
	if err != nil {
		return err
	}
	for name, size := range sizes {
		known := l.others[name]
		if path.Ext(name) != ".jsonl" || (known != nil && known.size >= size) || (l.share != nil && strings.HasPrefix(name, l.share.name)) {
			continue
		}
		s, err := readSpending(dir, name)
		if err != nil {
			return err
		}
		l.others[name] = &s
	}
	return nil
}

// Charge records calls that were made for a run.
func (l *Ledger) Charge(run string, u host.Usage) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.own.count(run, u); l.share != nil {
		l.share.unsent[run] = l.share.unsent[run].Add(u)
		return nil
	}
	if l.file == nil {
		file, err := l.folder.Append(LedgerFile)
		if err != nil {
			return err
		}
		l.file = file
	}
	return writeLine(l.file, run, u)
}

// Flush writes a worker's charges.
func (l *Ledger) Flush() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.flush()
}

func (l *Ledger) flush() error {
	s := l.share
	if s == nil || len(s.unsent) == 0 {
		return nil
	}
	content := bytes.NewBuffer(slices.Clip(s.written))
	for _, run := range slices.Sorted(maps.Keys(s.unsent)) {
		if err := writeLine(content, run, s.unsent[run]); err != nil {
			return err
		}
	}
	if err := l.folder.In(LedgerDir).WriteBytes(fmt.Sprintf("%s-%d.jsonl", s.name, s.part), content.Bytes()); err != nil {
		return err
	}
	clear(s.unsent)
	if s.written = content.Bytes(); len(s.written) >= partBytes {
		s.part, s.written = s.part+1, nil
	}
	return nil
}

// Sync writes a worker's charges and reads the others', unless it did so within [SyncEvery].
func (l *Ledger) Sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.share == nil || time.Since(l.share.synced) < SyncEvery {
		return nil
	}
	began := time.Now()
	err := errors.Join(l.flush(), l.readOthers())
	if err == nil {
		l.share.synced = began
	}
	return err
}

// Spent returns what all runs have used, and what one has.
func (l *Ledger) Spent(run string) (total, own host.Usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	total, own = l.own.total, l.own.runs[run]
	for _, s := range l.others {
		total, own = total.Add(s.total), own.Add(s.runs[run])
	}
	return total, own
}

// Close closes the file.
func (l *Ledger) Close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
