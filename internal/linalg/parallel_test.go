package linalg

import (
	"runtime"
	"testing"
)

func TestAWorkerPoolDoesEachIndexOnce(t *testing.T) {
	previous := runtime.GOMAXPROCS(5)
	defer runtime.GOMAXPROCS(previous)
	pool := NewWorkerPool()
	defer pool.Close()
	for n := range 200 {
		counts := make([]int, n)
		pool.For(n, func(i int) { counts[i]++ })
		for i, count := range counts {
			if count != 1 {
				t.Fatalf("index %d of %d was done %d times, want 1", i, n, count)
			}
		}
	}
}
