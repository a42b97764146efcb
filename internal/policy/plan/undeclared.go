package plan

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"example.com/git-pncc/internal/policy"
	"example.com/git-pncc/internal/policy/members"
)

// Unseen says which files a failed check lacked, and how to give it one of them.
// It is empty if the check sees all. The check's output may show what it missed.
func (c *Check) Unseen(output []byte) string {
	narrowed := ""
	if len(c.Paths) > 0 {
		narrowed = "has only the files that its paths in " + policy.File + " select; if it misses a file, add it there"
	}
	if c.Err != nil || c.content.isWhole {
		return narrowed
	}
	all := c.content.workspace.Members
	var hidden []members.Member
	for i, isSeen := range c.content.workspace.Seen(c.member) {
		if !isSeen {
			hidden = append(hidden, all[i])
		}
	}
	self := all[c.member]
	missed, isMentioned := firstMentioned(hidden, self, output)
	switch {
	case len(hidden) == 0:
		return narrowed
	case self.Manifest == "":
		return "does not see the other members' folders; move a file that several use out of them"
	case isMentioned:
		const advice = "does not see %q, which its output mentions; if it uses that, declare the dependency %q in %q"
		return fmt.Sprintf(advice, missed.Folder, missed.Name, self.Manifest)
	}
	return fmt.Sprintf("sees only the members that it depends on; if it uses another, declare that dependency in %q",
		self.Manifest)
}

// firstMentioned finds a member that the output names: by its folder, by a path
// that leads there from self, or as a module that is imported.
func firstMentioned(hidden []members.Member, self members.Member, output []byte) (members.Member, bool) {
	byName, byFolder := map[string]members.Member{}, map[string]members.Member{}
	for _, member := range hidden {
		byName[member.Name], byFolder[member.Folder] = member, member
	}
	isBreak := func(r rune) bool { return r <= ' ' || strings.ContainsRune("()[]{}<>,;:=", r) }
	for field := range bytes.FieldsFuncSeq(output, isBreak) {
		word := strings.Trim(strings.TrimRight(string(field), "."), "'\"`")
		// A name such as "core" is an ordinary word too, unless it is quoted.
		if isQuoted := bytes.ContainsAny(field[:1], "'\"`"); !isQuoted && !strings.Contains(word, "/") {
			continue
		}
		if strings.HasPrefix(word, "../") {
			word = path.Join(self.Folder, word)
		}
		if member, found := lookUpPrefix(byFolder, word); found {
			return member, true
		}
		isOwn := word == self.Name || strings.HasPrefix(word, self.Name+"/")
		if member, found := lookUpPrefix(byName, word); found && (!isOwn || len(member.Name) > len(self.Name)) {
			return member, true
		}
	}
	return members.Member{}, false
}

// lookUpPrefix looks up a path, and then each folder above it.
func lookUpPrefix(in map[string]members.Member, word string) (members.Member, bool) {
	for word != "" {
		if member, found := in[word]; found {
			return member, true
		}
		word = word[:max(0, strings.LastIndexByte(word, '/'))]
	}
	return members.Member{}, false
}
