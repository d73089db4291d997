package engine

import "testing"

func TestTheTreeForgetsTheOldestSequencesButNoneInUse(t *testing.T) {
	tree := prefixTree{limit: 4}
	old := tree.path([]int32{1, 2, 3})
	before := tree.clock
	busy := tree.path([]int32{1, 5, 6, 7, 8})
	if tree.trim(before); tree.size != 5 || tree.path([]int32{1, 5, 6, 7, 8})[4] != busy[4] || tree.path([]int32{1, 2})[1] == old[1] {
		t.Errorf("it kept the wrong tokens: %d of them", tree.size)
	}
	if tree.trim(tree.clock); tree.size != 2 {
		t.Errorf("it kept %d tokens", tree.size)
	}
}
