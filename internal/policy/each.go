package policy

// Each says which members of a workspace a check runs for: those of Node, those
// of Go, or the folders that match a pattern. It is empty for a plain check.
type Each string

// The kinds of workspace that have a name.
const (
	EachNode Each = "node"
	EachGo   Each = "go"
)
