package cache

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func at(t *testing.T, dir string) *Cache {
	c := New(func(string) string { return dir })
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestSeveralWritersMayBeginOnOneEmptyFolder(t *testing.T) {
	dir := t.TempDir() + "/a folder? #1 100%"
	var keys []Key
	var writers sync.WaitGroup
	for w := range byte(6) {
		c := at(t, dir)
		keys = append(keys, Key{w, 19})
		writers.Go(func() {
			for i := range byte(20) {
				if err := c.Put(t.Context(), []Entry{{Key: Key{w, i}, Value: []byte{w, i}}}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	reader := at(t, dir)
	for w, value := range check.Must(reader.Get(t.Context(), keys))(t) {
		if !bytes.Equal(value, []byte{byte(w), 19}) {
			t.Errorf("writer %d left %v", w, value)
		}
	}
	check.Must(os.Stat(reader.Path))(t)
}

func TestAnImportKeepsWhatIsHereAndAnEmptyReplyIsNoMiss(t *testing.T) {
	from, to := at(t, t.TempDir()), at(t, t.TempDir())
	check.OK(t, from.Put(t.Context(), []Entry{{Key: Key{1}, Value: []byte("theirs")}, {Key: Key{2}}}))
	check.OK(t, to.Put(t.Context(), []Entry{{Key: Key{1}, Value: []byte("ours")}}))
	var export bytes.Buffer
	check.Must(from.Export(t.Context(), &export, Filter{}))(t)
	check.Must(to.Import(t.Context(), &export))(t)
	if got := check.Must(to.Get(t.Context(), []Key{{1}, {2}, {3}}))(t); string(got[0]) != "ours" || got[1] == nil || got[2] != nil {
		t.Errorf("got %q", got)
	}
}

func TestANewerOrDamagedFileIsRefused(t *testing.T) {
	newer := t.TempDir()
	check.OK(t, at(t, newer).with(t.Context(), func(db *sql.DB) error {
		_, err := db.ExecContext(t.Context(), fmt.Sprint("PRAGMA user_version = ", Format+1))
		return err
	}))
	check.Fails(t, at(t, newer).Put(t.Context(), nil), "upgrade it")
	damaged := t.TempDir()
	check.File(t, damaged, "replies.sqlite", "This is no database, but it is somebody's file.")
	check.Fails(t, at(t, damaged).Put(t.Context(), nil), "replies.sqlite", "not a database")
}
