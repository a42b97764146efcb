// Package graph finds the cycles of a directed graph.
package graph

// Components splits the nodes 0 to size-1 into groups in which each node leads to
// every other. A group comes after all that it leads to. This is Tarjan's algorithm.
func Components(size int, edges func(node int) []int) [][]int {
	const unseen, placed = 0, -1
	var components [][]int
	var stack []int
	// height is a node's position on the stack, counted from 1.
	height := make([]int, size)
	var visit func(node int) (lowest int)
	visit = func(node int) int {
		stack = append(stack, node)
		height[node] = len(stack)
		lowest := height[node]
		for _, next := range edges(node) {
			if height[next] == unseen {
				lowest = min(lowest, visit(next))
			} else if height[next] != placed {
				lowest = min(lowest, height[next])
			}
		}
		if lowest == height[node] {
			component := append([]int(nil), stack[lowest-1:]...)
			stack = stack[:lowest-1]
			for _, member := range component {
				height[member] = placed
			}
			components = append(components, component)
		}
		return lowest
	}
	for node := range size {
		if height[node] == unseen {
			visit(node)
		}
	}
	return components
}
