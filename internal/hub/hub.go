// Package hub downloads files from Hugging Face into the cache that Hugging Face's own tools use, so the two share
// their downloads. Read repo.go first: [Repo.File] is the one operation.
//
// In the cache, a repository has a folder such as models--intfloat--e5-small-v2, which holds:
//
//	refs/REVISION          the commit that a branch or tag stands for
//	blobs/CHECKSUM         a file's content
//	snapshots/COMMIT/NAME  a link to a blob
//	.no_exist/COMMIT/NAME  a marker, which records that the commit has no such file
//	trees/COMMIT.json      a list of the commit's files, which only Hugging Face's tools write
package hub

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	// ErrUnreachable marks a file that is not in the cache, when the hub cannot be asked for it.
	ErrUnreachable = errors.New("the Hugging Face hub cannot be reached")
	// ErrRefused marks a repository that does not exist, or is closed to this user.
	ErrRefused = errors.New("it does not exist, or needs an HF_TOKEN with access")
)

// Variables lists the environment variables that [New] reads.
func Variables() []string {
	return []string{
		"HF_HOME",
		"HF_HUB_CACHE",
		"HUGGINGFACE_HUB_CACHE",
		"XDG_CACHE_HOME",
		"HF_ENDPOINT",
		"HF_TOKEN",
		"HF_TOKEN_PATH",
		"HF_HUB_OFFLINE",
		"HF_HUB_ETAG_TIMEOUT",
		"HF_HUB_DOWNLOAD_TIMEOUT",
		"HF_HUB_DISABLE_PROGRESS_BARS",
	}
}

// Client has the settings for the hub and for the local cache.
type Client struct {
	endpoint string
	token    string
	cacheDir string
	offline  bool
	// quiet turns reports of progress off.
	quiet bool

	// metadataTimeout limits a request for a file's metadata.
	metadataTimeout time.Duration
	// stallTimeout limits how long a download may go without receiving a byte.
	stallTimeout time.Duration
	// retryPause is multiplied by the number of failures in a row.
	retryPause time.Duration
	// sleep waits for a while, or until the context is done.
	sleep func(context.Context, time.Duration)
}

// New configures a client from the environment variables that Hugging Face's tools read.
func New(getenv func(string) string) *Client {
	getenv = ExpandPaths(getenv)
	userHome, _ := os.UserHomeDir()
	userCache := cmp.Or(getenv("XDG_CACHE_HOME"), filepath.Join(userHome, ".cache"))
	home := cmp.Or(getenv("HF_HOME"), filepath.Join(userCache, "huggingface"))

	tokenPath := cmp.Or(getenv("HF_TOKEN_PATH"), filepath.Join(home, "token"))
	savedToken, _ := os.ReadFile(tokenPath) // there is none unless the user has logged in
	token := cmp.Or(getenv("HF_TOKEN"), string(savedToken))
	endpoint := cmp.Or(getenv("HF_ENDPOINT"), "https://huggingface.co")

	return &Client{
		endpoint:        strings.TrimRight(endpoint, "/"),
		token:           strings.TrimSpace(token),
		cacheDir:        cmp.Or(getenv("HF_HUB_CACHE"), getenv("HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub")),
		offline:         isTrue(getenv("HF_HUB_OFFLINE")),
		quiet:           isTrue(getenv("HF_HUB_DISABLE_PROGRESS_BARS")),
		metadataTimeout: parseSeconds(getenv("HF_HUB_ETAG_TIMEOUT"), 10*time.Second),
		stallTimeout:    parseSeconds(getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 30*time.Second),
		retryPause:      time.Second,
		sleep:           sleep,
	}
}

// isTrue reads a flag as Hugging Face's tools do.
func isTrue(value string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(value))
}

// parseSeconds reads a positive number of seconds, and caps it at a day. For any other value it returns the fallback.
func parseSeconds(value string, fallback time.Duration) time.Duration {
	const day = 24 * 60 * 60
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, day) * float64(time.Second))
	}
	return fallback
}
