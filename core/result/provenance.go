package result

import (
	"encoding/json"
	"time"

	"github.com/langkern/langkern/core/identity"
)

// Provenance is provenance.json: what a run was made with, beside its spec.
type Provenance struct {
	Format     int         `json:"format"`
	Langkern   string      `json:"langkern"`
	Go         string      `json:"go"`
	Platform   string      `json:"platform"`
	Cores      int         `json:"cores"`
	Started    time.Time   `json:"started"`
	Components []Component `json:"components"`
	Data       []Data      `json:"data"`
	// Identity is what the run's ID was made from, with its seed.
	Identity   identity.Record `json:"identity,omitempty"`
	SpecSHA256 string          `json:"spec_sha256,omitempty"`
}

// Component is a component that a run used.
type Component struct {
	Key        string          `json:"key"`
	Plugin     string          `json:"plugin"`
	Version    string          `json:"version"`
	SHA256     string          `json:"sha256,omitempty"`
	Options    json.RawMessage `json:"options"`
	Revision   string          `json:"revision,omitempty"`
	Arithmetic string          `json:"arithmetic,omitempty"`
}

// Data is a file that a run read.
type Data struct {
	Key    string `json:"key"`
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
	Rows   int    `json:"rows"`
}
