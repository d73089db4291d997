package engine

import "testing"

func TestTheTreeEvictsTheOldestSequencesButNoneInUse(t *testing.T) {
	tree := prefixTree{limit: 4}
	old := tree.insert([]int32{1, 2, 3})
	clockBefore := tree.clock
	inUse := tree.insert([]int32{1, 5, 6, 7, 8})

	tree.evict(clockBefore)
	if tree.size != 5 {
		t.Errorf("it kept %d tokens, want the 5 that are in use", tree.size)
	}
	if tree.insertLast([]int32{1, 5, 6, 7, 8}) != inUse[4] {
		t.Error("the sequence in use was evicted")
	}
	if tree.insertLast([]int32{1, 2}) == old[1] {
		t.Error("the old sequence was kept")
	}

	tree.evict(tree.clock)
	if tree.size != 2 {
		t.Errorf("it kept %d tokens, want the 2 of the latest sequence", tree.size)
	}
}
