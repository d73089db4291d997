//go:build unix

package cache

import (
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/langkern/langkern/internal/check"
)

func TestTheFilesFollowTheUmask(t *testing.T) {
	for _, umask := range []int{0o077, 0o022, 0o002} {
		dir := filepath.Join(t.TempDir(), "cache")
		before := syscall.Umask(umask)
		_, err := cacheIn(t, dir).Claim(t.Context(), []Key{{1}})
		syscall.Umask(before)
		check.OK(t, err)
		check.OK(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			check.OK(t, err)
			want := fs.FileMode(0o666 &^ umask)
			if info.IsDir() {
				want = fs.FileMode(0o777 &^ umask)
			}
			if got := info.Mode().Perm(); got != want {
				t.Errorf("under umask %03o, %s has mode %v, want %v", umask, path, got, want)
			}
			return nil
		}))
	}
}
