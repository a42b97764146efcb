package graph

import (
	"fmt"
	"testing"
)

func TestComponents(t *testing.T) {
	for _, c := range []struct {
		edges [][]int
		want  string
	}{
		{nil, "[]"},
		{[][]int{{1}, {2}, {}}, "[[2] [1] [0]]"},
		{[][]int{{0}, {0}}, "[[0] [1]]"},
		{[][]int{{1, 2}, {3}, {3}, {}}, "[[3] [1] [2] [0]]"},
		{[][]int{{1}, {2, 3}, {0}, {4}, {3}}, "[[3 4] [0 1 2]]"},
		{[][]int{{1, 2}, {0}, {1}, {2}}, "[[0 1 2] [3]]"},
	} {
		if got := fmt.Sprint(Components(len(c.edges), func(node int) []int { return c.edges[node] })); got != c.want {
			t.Errorf("%v gives %s, want %s", c.edges, got, c.want)
		}
	}
}
