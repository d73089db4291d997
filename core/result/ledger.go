package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/langkern/langkern/core/host"
)

// Ledger is spent.jsonl: what was spent on a folder's runs, by every command so far. It is written
// as replies arrive, so a kill loses none of it.
type Ledger struct {
	folder Folder

	mu    sync.Mutex
	file  io.WriteCloser
	total host.Usage
	runs  map[string]host.Usage
}

type ledgerLine struct {
	Format  int     `json:"format"`
	Run     string  `json:"run"`
	Calls   int     `json:"calls"`
	Tokens  int     `json:"tokens"`
	Dollars float64 `json:"dollars"`
}

// OpenLedger reads a folder's ledger. A line that was cut short is passed over.
func OpenLedger(f Folder) (*Ledger, error) {
	data, err := f.ReadFile(LedgerFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l := &Ledger{folder: f, runs: map[string]host.Usage{}}
	for text := range bytes.Lines(data) {
		var line ledgerLine
		if err := json.Unmarshal(text, &line); line.Format > Format {
			return nil, &NewerError{f.Path(LedgerFile), line.Format, Format}
		} else if err == nil {
			l.count(line.Run, host.Usage{Calls: line.Calls, Tokens: line.Tokens, Dollars: line.Dollars})
		}
	}
	return l, nil
}

func (l *Ledger) count(run string, u host.Usage) {
	l.total, l.runs[run] = l.total.Add(u), l.runs[run].Add(u)
}

// Charge records calls that were made for a run.
func (l *Ledger) Charge(run string, u host.Usage) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count(run, u)
	if l.file == nil {
		file, err := l.folder.Append(LedgerFile)
		if err != nil {
			return err
		}
		l.file = file
	}
	return json.NewEncoder(l.file).Encode(ledgerLine{Format, run, u.Calls, u.Tokens, u.Dollars})
}

// Spent returns what all runs have used, and what one has.
func (l *Ledger) Spent(run string) (total, own host.Usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.total, l.runs[run]
}

// Close closes the file.
func (l *Ledger) Close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
