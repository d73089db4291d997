package result

import (
	"encoding/json"
	"time"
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
