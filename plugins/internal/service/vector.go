package service

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Vector is an embedding in a reply. A plain []float32 would read null as 0, and servers write NaN as null.
type Vector []float32

// UnmarshalJSON refuses anything but a list of numbers.
func (v *Vector) UnmarshalJSON(data []byte) error {
	if bytes.Contains(data, []byte("null")) {
		return errors.New("an embedding holds null in place of a number")
	}
	return json.Unmarshal(data, (*[]float32)(v))
}

// CheckWidths refuses vectors that are missing, or that differ in length from any that the server has sent.
// It runs before they are cached, so that a wrong one does not outlast the server's fault.
func (c *Client) CheckWidths(vectors [][]float32) error {
	for _, vector := range vectors {
		if len(vector) == 0 {
			return errors.New("the server returned an empty vector, or none, for a text")
		}
		c.width.CompareAndSwap(0, int64(len(vector)))
		if first := c.width.Load(); int64(len(vector)) != first {
			return fmt.Errorf("the server's vectors differ in length: %d values, and then %d", first, len(vector))
		}
	}
	return nil
}
