package agentconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"

	"example.com/git-pncc/internal/sys/lists"
)

// A settings file has the shape {"hooks": {"EVENT": [{"hooks": [HANDLER]}]}}.
const (
	hooksKey   = "hooks"
	hooksDepth = 1
	eventDepth = 2
	groupDepth = 3
)

// addHooks makes each event call us once. It leaves an event that does so
// already as it is, since codex asks the user to trust a changed hook again.
func (a Agent) addHooks(d *document, check bool) error {
	events, err := member(d, d.top(), hooksDepth, hooksKey, new(hujson.Object))
	if err != nil {
		return err
	}
	for _, event := range a.events {
		groups, err := member(d, events, eventDepth, event, new(hujson.Array))
		if err != nil {
			return err
		}
		wanted := a.group(event, check)
		list := &hujson.Value{Value: groups}
		if slices.Equal(a.commandsIn(list), []string{wanted.Hooks[0].Command}) {
			continue
		}
		a.removeFromEvent(list)
		if strings.Contains(list.String(), a.call()) {
			continue // The user calls us in a way of their own.
		}
		if err := d.add(groups, groupDepth, wanted); err != nil {
			return err
		}
	}
	return nil
}

// removeHooks removes our handlers, and each list or object that held nothing else.
func (a Agent) removeHooks(d *document) {
	events := d.root.Find("/" + hooksKey)
	if removeIf(events, a.removeFromEvent) {
		removeIf(&d.root, func(value *hujson.Value) bool { return value == events })
	}
}

func (a Agent) removeFromEvent(groups *hujson.Value) (emptied bool) {
	return removeIf(groups, func(group *hujson.Value) bool { return removeIf(group.Find("/"+hooksKey), a.isOurs) })
}

func commandOf(handler *hujson.Value) string { return text(handler.Find("/command")) }

// isOurs is false for a handler that the user has changed, since it may do more than call us.
func (a Agent) isOurs(handler *hujson.Value) bool {
	return commandOf(handler) == a.command(false) || commandOf(handler) == a.command(true)
}

// commandsIn lists the commands of our handlers below a value.
func (a Agent) commandsIn(value *hujson.Value) []string {
	return lists.Map(lists.Filter(slices.Collect(value.All()), a.isOurs), commandOf)
}

// lines is what a user must add to a file that we cannot edit.
func (a Agent) lines(check bool) string {
	var events []string
	for _, event := range a.events {
		encoded, _ := json.Marshal(a.group(event, check)) // It has only plain text and numbers.
		events = append(events, fmt.Sprintf("  %q: [%s]", event, encoded))
	}
	return fmt.Sprintf("%q: {\n%s\n}", hooksKey, strings.Join(events, ",\n"))
}
