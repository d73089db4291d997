package cache

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/langkern/langkern/internal/check"
)

func cacheIn(t *testing.T, dir string) *Cache {
	c := New(func(string) string { return dir })
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestSeveralWritersMayBeginOnOneEmptyFolder(t *testing.T) {
	dir := t.TempDir() + "/a folder? #1 100%"
	var keys []Key
	var writers sync.WaitGroup
	for w := range byte(6) {
		c := cacheIn(t, dir)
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
	reader := cacheIn(t, dir)
	for w, value := range check.Must(reader.Get(t.Context(), keys))(t) {
		if !bytes.Equal(value, []byte{byte(w), 19}) {
			t.Errorf("writer %d left %v, want [%d 19]", w, value, w)
		}
	}
	check.Must(os.Stat(reader.Path))(t)
}

func TestAnImportKeepsWhatIsHereAndAnEmptyReplyIsNoMiss(t *testing.T) {
	from := cacheIn(t, t.TempDir())
	to := cacheIn(t, t.TempDir())
	check.OK(t, from.Put(t.Context(), []Entry{{Key: Key{1}, Value: []byte("theirs")}, {Key: Key{2}}}))
	check.OK(t, to.Put(t.Context(), []Entry{{Key: Key{1}, Value: []byte("ours")}}))
	var export bytes.Buffer
	check.Must(from.Export(t.Context(), &export, Filter{}))(t)
	if got := check.Must(to.Import(t.Context(), &export))(t); got != (Imported{Entries: 1, Conflicts: 1}) {
		t.Errorf("the import counted %+v, want one entry and one conflict", got)
	}

	got := check.Must(to.Get(t.Context(), []Key{{1}, {2}, {3}}))(t)
	if string(got[0]) != "ours" {
		t.Errorf("the conflicting key has %q, want the reply that was here", got[0])
	}
	if got[1] == nil {
		t.Error("the empty reply is a miss, want a hit")
	}
	if got[2] != nil {
		t.Errorf("a key that was never stored has %q, want nil", got[2])
	}
}

func TestPruneDeletesOnlyWhatItsFilterSelects(t *testing.T) {
	c := cacheIn(t, t.TempDir())
	check.OK(t, c.Put(t.Context(), []Entry{{Key: Key{1}, Source: "openai m"}, {Key: Key{2}, Source: "local m"}}))
	for _, step := range []struct {
		filter Filter
		want   int64
	}{
		{Filter{UnusedFor: time.Hour}, 0},
		{Filter{Source: "openai"}, 1},
		{Filter{}, 1},
	} {
		if got := check.Must(c.Prune(t.Context(), step.filter))(t); got != step.want {
			t.Errorf("the filter %+v deleted %d entries, want %d", step.filter, got, step.want)
		}
	}
}

func TestANewerOrDamagedFileIsRefused(t *testing.T) {
	newer := t.TempDir()
	check.OK(t, cacheIn(t, newer).withDB(t.Context(), func(db *sql.DB) error {
		_, err := db.ExecContext(t.Context(), fmt.Sprint("PRAGMA user_version = ", currentFormat+1))
		return err
	}))
	check.Fails(t, cacheIn(t, newer).Put(t.Context(), nil), "upgrade it")

	damaged := t.TempDir()
	check.File(t, damaged, "replies.sqlite", "This is no database, but it is somebody's file.")
	err := cacheIn(t, damaged).Put(t.Context(), nil)
	check.Fails(t, err, "replies.sqlite is damaged", "not a database", "prune --all")
}

func TestABadImportChangesNothing(t *testing.T) {
	from := cacheIn(t, t.TempDir())
	var entries []Entry
	for i := range 1500 {
		entries = append(entries, Entry{Key: Key{byte(i), byte(i >> 8)}, Value: []byte("theirs")})
	}
	check.OK(t, from.Put(t.Context(), entries))
	var export strings.Builder
	check.Must(from.Export(t.Context(), &export, Filter{}))(t)
	whole := export.String()

	to := cacheIn(t, t.TempDir())
	check.OK(t, to.Put(t.Context(), []Entry{{Key: Key{1}, Value: []byte("ours")}}))
	for why, text := range map[string]string{
		"ends early":          whole[:strings.LastIndex(whole, "{")],
		"line 1501 is wrong":  whole[:len(whole)-30],
		"comes after its end": whole + whole,
	} {
		_, err := to.Import(t.Context(), strings.NewReader(text))
		check.Fails(t, err, why)
		shares := check.Must(to.Shares(t.Context()))(t)
		if len(shares) != 1 {
			t.Fatalf("after a file that %s the cache holds %+v, want one share", why, shares)
		}
		if got, want := shares[0].Bytes, int64(len("ours")); got != want {
			t.Errorf("after a file that %s the cache holds %d bytes, want its own %d", why, got, want)
		}
	}
	if got := check.Must(to.Import(t.Context(), strings.NewReader(whole+"\n")))(t); got.Entries != 1499 {
		t.Errorf("the whole file gave %+v, want 1499 entries", got)
	}
}

func TestAddKeepsAUsableReplyAndReplacesAnUnusableOne(t *testing.T) {
	c := cacheIn(t, t.TempDir())
	before := []Entry{{Key: Key{1}, Value: []byte("first")}, {Key: Key{2}, Value: []byte("junk")}}
	check.OK(t, c.Put(t.Context(), before))

	var entries []Entry
	keys := []Key{{1}, {2}, {3}}
	for _, key := range keys {
		entries = append(entries, Entry{Key: key, Value: []byte("second")})
	}
	usable := func(value []byte) bool { return string(value) != "junk" }
	earlier := check.Must(c.Add(t.Context(), entries, usable))(t)
	if want := `["first" "" ""]`; fmt.Sprintf("%q", earlier) != want {
		t.Errorf("Add returned %q, want %s", earlier, want)
	}
	stored := check.Must(c.Get(t.Context(), keys))(t)
	if want := `["first" "second" "second"]`; fmt.Sprintf("%q", stored) != want {
		t.Errorf("the cache holds %q, want %s", stored, want)
	}
}

func TestAClaimHoldsUntilItEndsOrItsOwnerDoes(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *Cache){
		"released": func(t *testing.T, c *Cache) { check.OK(t, c.Release(t.Context(), []Key{{1}})) },
		"answered": func(t *testing.T, c *Cache) { check.Must(c.Add(t.Context(), []Entry{{Key: Key{1}}}, nil))(t) },
		"closed":   func(t *testing.T, c *Cache) { check.OK(t, c.Close()) },
		"killed": func(t *testing.T, c *Cache) {
			// A killed process leaves a fresh file that nobody has locked.
			path := c.ownerFile(c.owner.Load().name)
			check.OK(t, c.Close())
			check.OK(t, os.WriteFile(path, nil, 0o600))
		},
		"suspended": func(t *testing.T, c *Cache) {
			// A suspended process keeps its lock, and no longer touches its file.
			path := c.ownerFile(c.owner.Load().name)
			check.OK(t, c.Close())
			lock := flock.New(path)
			check.OK(t, lock.Lock())
			t.Cleanup(func() { _ = lock.Unlock() })
			check.OK(t, os.Chtimes(path, time.Time{}, time.Now().Add(-lease)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			first := cacheIn(t, dir)
			second := cacheIn(t, dir)
			check.Must(first.Claim(t.Context(), []Key{{1}}))(t)
			granted := check.Must(second.Claim(t.Context(), []Key{{1}, {2}}))(t)
			if want := []bool{false, true}; !slices.Equal(granted, want) {
				t.Errorf("while the first key is claimed, the second process is granted %v, want %v", granted, want)
			}

			end(t, first)
			if got := check.Must(second.Claim(t.Context(), []Key{{1}}))(t); !got[0] {
				t.Error("the claim still holds")
			}
		})
	}
}

func TestDiscardKeepsAFileThatIsNoDatabase(t *testing.T) {
	dir := t.TempDir()
	c := cacheIn(t, dir)
	var kept []string
	contents := []string{"This is no database, but it is somebody's file.", "Nor is this one, which comes later."}
	for _, content := range contents {
		check.File(t, dir, "replies.sqlite", content)
		kept = append(kept, check.Must(c.Discard(t.Context()))(t))
	}
	for i, path := range kept {
		if got := string(check.Must(os.ReadFile(path))(t)); got != contents[i] {
			t.Errorf("%s holds %q, want %q", path, got, contents[i])
		}
	}
	check.OK(t, c.Put(t.Context(), []Entry{{Key: Key{1}}}))
}
