package cli

import (
	"fmt"
	"slices"
	"strings"

	"example.com/git-pncc/internal/sys/lists"
	"example.com/git-pncc/internal/sys/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// isRoutine reports whether every session that runs to its end has such an event.
func isRoutine(event objects.EventType) bool {
	return slices.Contains([]objects.EventType{
		objects.SessionOpened, objects.LeaseAcquired, objects.OrganActivated, objects.OrganSucceeded,
		objects.OrganFailed, objects.LeaseReleased, objects.WentDormant,
	}, event)
}

// timeline shows each event at its local time, and how long after the first. It has
// the routine ones only if it is verbose.
func timeline(journal verify.Journal, verbose bool) *table {
	t := list(4)
	t.columns[1].right = true
	colours := map[objects.EventType]colour{
		objects.OrganSucceeded: green, objects.PublishedVerified: green, objects.OrganFailed: red,
		objects.CheckpointRefused: red, objects.PublicationDelayed: yellow, objects.Note: cyan,
	}
	for _, e := range journal {
		if !verbose && isRoutine(e.Type) {
			continue
		}
		since := max(0, e.At.Time().Sub(journal[0].At.Time()))
		first, rest, _ := strings.Cut(describeEvent(e), "\n")
		if e.Type == objects.WentDormant && journal.Has(objects.Captured) {
			first = "" // A capture does not ask for a clean work tree.
		}
		t.add(cell{e.At.Time().Local().Format("15:04:05"), dim}, cell{"+" + briefly(since), dim},
			cell{string(e.Type), colours[e.Type]}, cell{text: first})
		for line := range strings.Lines(rest) {
			t.add(cell{}, cell{}, cell{}, cell{text: strings.TrimSuffix(line, "\n")})
		}
	}
	return t
}

// describeEvent says in words what an event records.
func describeEvent(e objects.Event) string {
	switch d := e.Data; {
	case e.Type == objects.Note:
		return d.Text
	case e.Type == objects.LeaseAcquired && d.Isolated:
		return "in a temporary work tree"
	case e.Type == objects.OrganActivated:
		return "the work starts"
	case e.Type == objects.OrganFailed:
		return fmt.Sprintf("%s (exit %d)", d.Error.Code, d.ExitCode)
	case e.Type == objects.SessionResumed:
		return "by " + d.By.String()
	case e.Type == objects.CheckpointCommitted && d.Adopted:
		return "adopted commit " + d.Commit.Short()
	case e.Type == objects.CheckpointCommitted:
		return "commit " + d.Commit.Short()
	case e.Type == objects.RolledBack && d.Commit != "":
		return "partial work saved as " + d.Commit.Short()
	case e.Type == objects.Captured:
		return describeWork(*d.Agent)
	case e.Type == objects.WentDormant:
		return "clean at " + d.Head.Short()
	case e.Type == objects.Queued:
		return string(d.Queue)
	case e.Type == objects.GateListed:
		return text.Count(len(d.Part.Receipts), "receipt")
	case e.Type == objects.GatePassed:
		return "with " + text.Count(len(d.Gate.Receipts), "receipt")
	case e.Type == objects.PublicationDelayed:
		return string(d.Code)
	}
	return ""
}

// describeWork says who wrote how much, and then has a line for each file.
func describeWork(work objects.AgentWork) string {
	who := work.Persona.String()
	if work.Model != "" {
		who += " (" + work.Model + ")"
	}
	describe := func(f objects.FileLines) string { return f.Path + ": " + text.Count(f.Len(), "line") }
	return who + " wrote " + text.Count(work.Len(), "line") + "\n" + text.List(lists.Map(work.Files, describe))
}
