// Package cache keeps the replies of models and embedders in one SQLite file, which runs and processes share.
//
// It stores bytes under hashes, and leaves it to package host to say what they mean. Read replies.go first.
// claims.go keeps two processes from fetching the same reply. manage.go and export.go serve the cache command.
package cache

import (
	"crypto/sha256"
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/langkern/langkern/internal/checksum"
)

// currentFormat is the version of the file, and of an export.
const currentFormat = 1

// Key is a hash of all that decides a reply.
type Key = [sha256.Size]byte

// Entry is one reply.
type Entry struct {
	Key Key
	// Source and Operation are labels for people, such as "openai gpt-4o" and "generate".
	Source, Operation string
	Value             []byte
}

// Cache is the cache in one folder. Its file is opened, and if need be made, on first use.
// A nil cache holds nothing, and drops the replies that it is given.
type Cache struct {
	// Path is that of the SQLite file. It is empty if the user has no cache folder.
	Path string
	// folderMode is the mode of a folder that has to be made, before the umask applies.
	folderMode fs.FileMode

	mu sync.Mutex // guards db
	db *sql.DB

	ownerMu sync.Mutex // is held while the owner is made
	// owner is nil until the first claim.
	owner atomic.Pointer[owner]
}

// New returns the cache in LANGKERN_CACHE, or else in the user's cache folder.
func New(getenv func(string) string) *Cache {
	const name = "replies.sqlite"
	if dir := getenv("LANGKERN_CACHE"); dir != "" {
		return &Cache{Path: filepath.Join(dir, name), folderMode: 0o777}
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return &Cache{}
	}
	// The XDG specification asks for a user's own cache folders to be private.
	return &Cache{Path: filepath.Join(dir, "langkern", name), folderMode: 0o700}
}

// NotePath returns the path for a small file about a subject, such as a trusted command. It is in a folder beside
// the cache's file, and is named by the subject's checksum. The path is "" if there is no cache folder.
func (c *Cache) NotePath(folder, subject string) string {
	if c.Path == "" {
		return ""
	}
	return filepath.Join(filepath.Dir(c.Path), folder, checksum.Of([]byte(subject)))
}

// Close gives up any claims, and closes the file.
func (c *Cache) Close() error {
	if c == nil {
		return nil
	}
	if o := c.owner.Swap(nil); o != nil {
		o.close()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.db == nil {
		return nil
	}
	err := c.db.Close()
	c.db = nil
	return err
}
