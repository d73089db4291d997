package runner

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/langkern/langkern/core/internal/store"
)

// journal is what a run has counted, noted and logged so far.
type journal struct {
	// entry is the run's line in the summary.
	entry store.Run
	// trace has a row for each proposal.
	trace []store.TraceRow
	// unreadableSeeds counts the seeds that an embedder could mostly not read.
	unreadableSeeds int
	// began is when the run would have begun, had it never been stopped.
	began time.Time

	log      zerolog.Logger
	logFile  *logFile
	progress func(stage string, done, total int)
}

func newJournal(entry store.Run, progress func(stage string, done, total int)) *journal {
	file := &logFile{}
	log := zerolog.New(file).With().Timestamp().Logger()
	return &journal{entry: entry, log: log, logFile: file, progress: progress}
}

// note records something that a reader of the score should know.
func (j *journal) note(format string, args ...any) {
	j.entry.Notes = append(j.entry.Notes, fmt.Sprintf(format, args...))
	j.log.Warn().Msgf(format, args...)
}

// noteShared records that some of a source's texts were kept out of training, because they are evaluation texts.
func (j *journal) noteShared(source string, count int) {
	if count > 0 {
		j.entry.SharedTexts += count
		j.note("%s shares %d of its texts with task.eval; those were kept out of training", source, count)
	}
}

// counts returns the journal's part of what a checkpoint keeps.
func (j *journal) counts() store.Counts {
	return store.Counts{
		Seconds:         time.Since(j.began).Seconds(),
		Notes:           slices.Clip(j.entry.Notes),
		LabelledRows:    j.entry.LabelledRows,
		UnlabelledRows:  j.entry.UnlabelledRows,
		SharedTexts:     j.entry.SharedTexts,
		UnreadableSeeds: j.unreadableSeeds,
	}
}

// resume carries on from a checkpoint's counts and trace.
func (j *journal) resume(counts store.Counts, trace []store.TraceRow) {
	j.began = j.began.Add(-time.Duration(counts.Seconds * float64(time.Second)))
	j.entry.Notes = append(j.entry.Notes, counts.Notes...)
	j.entry.LabelledRows = counts.LabelledRows
	j.entry.UnlabelledRows = counts.UnlabelledRows
	j.entry.SharedTexts = counts.SharedTexts
	j.unreadableSeeds = counts.UnreadableSeeds
	j.trace = trace
}

// logFile is a run's log. It holds lines back until it is opened, so that a run which turns out to be finished
// already leaves its folder untouched. A line that cannot be written is dropped, because the results matter more.
type logFile struct {
	mu   sync.Mutex
	held bytes.Buffer
	file io.WriteCloser
}

func (l *logFile) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return l.held.Write(line)
	}
	_, _ = l.file.Write(line)
	return len(line), nil
}

func (l *logFile) open(f store.Folder) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := f.Append(store.LogFile)
	if err != nil {
		return err
	}
	l.file = file
	_, _ = l.held.WriteTo(file)
	return nil
}

func (l *logFile) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
}
