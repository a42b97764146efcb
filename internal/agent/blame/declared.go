package blame

import (
	"strings"

	"example.com/git-pncc/internal/git"
	"example.com/git-pncc/objects"
)

// Declared says which known agent a commit gives as its author, or as a co-author.
// That is its maker's word, and no record. Without one, the basis is unrecorded.
func Declared(commit git.Commit) Origin {
	addresses := []string{commit.Author.ID}
	for line := range strings.Lines(string(commit.Message)) {
		name, value, _ := strings.Cut(line, ":")
		if strings.EqualFold(strings.TrimSpace(name), "Co-authored-by") {
			_, address, _ := strings.Cut(value, "<")
			address, _, _ = strings.Cut(address, ">")
			addresses = append(addresses, address)
		}
	}
	for _, address := range addresses {
		if persona := personaAt(address); persona != "" {
			return Origin{Persona: objects.Identity{ID: persona}, Basis: objects.Declared}
		}
	}
	return unrecorded
}

// personaAt returns the agent that has this address, or "".
func personaAt(address string) string {
	address = strings.ToLower(strings.TrimSpace(address))
	// GitHub's addresses are LOGIN@… or NUMBER+LOGIN@….
	if local, onGitHub := strings.CutSuffix(address, "@users.noreply.github.com"); onGitHub {
		address = "github:" + local[strings.IndexByte(local, '+')+1:]
	}
	switch address {
	case "noreply@anthropic.com", "github:claude[bot]":
		return "claude"
	case "codex@openai.com", "noreply@openai.com", "github:chatgpt-codex-connector[bot]":
		return "codex"
	case "copilot@github.com", "github:copilot", "github:copilot-swe-agent[bot]":
		return "copilot"
	case "cursoragent@cursor.com", "github:cursor[bot]":
		return "cursor"
	case "github:gemini-code-assist[bot]", "github:gemini-cli":
		return "gemini"
	case "github:google-labs-jules[bot]":
		return "jules"
	case "github:devin-ai-integration[bot]":
		return "devin"
	case "aider@aider.chat", "noreply@aider.chat":
		return "aider"
	case "noreply@opencode.ai", "github:opencode-agent[bot]":
		return "opencode"
	case "openhands@all-hands.dev":
		return "openhands"
	case "amp@ampcode.com":
		return "amp"
	}
	return ""
}
