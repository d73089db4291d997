package store

import (
	"encoding/json"
	"time"

	"github.com/langkern/langkern/core/internal/identity"
)

// Provenance is provenance.json: the software and data that a run was made with.
type Provenance struct {
	Format     int         `json:"format"`
	Langkern   string      `json:"langkern"`
	Go         string      `json:"go"`
	Platform   string      `json:"platform"`
	Cores      int         `json:"cores"`
	Started    time.Time   `json:"started"`
	Components []Component `json:"components"`
	Data       []Data      `json:"data"`
	// Identity, together with the random seed, is what the run's ID is a hash of.
	Identity   identity.Record `json:"identity,omitempty"`
	SpecSHA256 string          `json:"spec_sha256,omitempty"`
}

// Component is a plugin that a run used, with its options. Key is its place in the spec, such as "kernel".
type Component struct {
	Key        string          `json:"key"`
	Plugin     string          `json:"plugin"`
	Version    string          `json:"version"`
	SHA256     string          `json:"sha256,omitempty"`
	Options    json.RawMessage `json:"options"`
	Revision   string          `json:"revision,omitempty"`
	Arithmetic string          `json:"arithmetic,omitempty"`
}

// Data is a file that a run read. Key is its place in the spec, such as "task.eval".
type Data struct {
	Key    string `json:"key"`
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
	Rows   int    `json:"rows"`
}
