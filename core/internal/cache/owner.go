package cache

// A process that makes claims shows in two ways that it is alive. It holds a lock on a file of its own, which the
// system releases as soon as the process ends, even if it is killed. And it touches that file regularly, which a
// suspended process does not.

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// heartbeat is how often an owner touches its file.
	heartbeat = 2 * time.Second
	// lease is how long an owner may leave its file untouched before it loses its claims.
	lease = 15 * time.Second

	ownerSuffix = ".owner"
)

// owner is this process, as the holder of claims.
type owner struct {
	name string
	path string
	lock *flock.Flock
	// closed stops the heartbeat.
	closed chan struct{}
}

// newOwner makes this process's file, and removes those of the processes that have ended.
func (c *Cache) newOwner(ctx context.Context) (*owner, error) {
	// Without this lock, a file that is made but not yet locked could be removed as abandoned.
	unlock, err := c.lockFile(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := os.MkdirAll(c.ownersDir(), c.folderMode); err != nil {
		return nil, err
	}
	c.removeAbandonedOwnerFiles()

	name := rand.Text()
	path := c.ownerFile(name)
	lock := flock.New(path, flock.SetPermissions(fileMode))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	o := &owner{name: name, path: path, lock: lock, closed: make(chan struct{})}
	go o.keepTouching()
	return o, nil
}

func (o *owner) keepTouching() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			_ = os.Chtimes(o.path, now, now)
		case <-o.closed:
			return
		}
	}
}

// close makes all the owner's claims void.
func (o *owner) close() {
	close(o.closed)
	_ = o.lock.Unlock()
	_ = os.Remove(o.path)
}

func (c *Cache) ownersDir() string { return c.Path + ".owners" }

func (c *Cache) ownerFile(name string) string {
	return filepath.Join(c.ownersDir(), filepath.Base(name)+ownerSuffix)
}

func (c *Cache) removeAbandonedOwnerFiles() {
	entries, _ := os.ReadDir(c.ownersDir())
	for _, entry := range entries {
		path := filepath.Join(c.ownersDir(), entry.Name())
		if filepath.Ext(path) == ownerSuffix && !isLocked(path) {
			_ = os.Remove(path)
		}
	}
}

// isAlive reports whether an owner's process is still running.
func (c *Cache) isAlive(name string) bool {
	path := c.ownerFile(name)
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	return time.Since(info.ModTime()) < lease && isLocked(path)
}

// isLocked reports whether an owner still holds its file. A file that cannot be opened, such as another user's,
// counts as held, so that the lease decides.
func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}
