package agent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/objects"
)

// An ownEvent is what any agent's hooks can send. docs/other-agents.md describes it.
type ownEvent struct {
	Agent        Name           `json:"agent"`
	Event        string         `json:"event"`
	Conversation string         `json:"conversation"`
	Directory    string         `json:"directory"`
	Model        string         `json:"model"`
	Usage        *objects.Usage `json:"usage"`

	Call       string   `json:"call"`
	Command    *string  `json:"command"`
	Background bool     `json:"background"`
	Files      []string `json:"files"`
	Text       *string  `json:"text"`
}

func readOwnEvent(data []byte) (Event, error) {
	const advice = "send one JSON object on stdin, as docs/other-agents.md describes it"
	if len(data) > maxEvent {
		return Event{}, objects.Refuse(objects.LimitExceeded, "the event has more than 64 MiB").Then(advice)
	}
	var own ownEvent
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &own, json.RejectUnknownMembers(true))
	if err = cmp.Or(inPlainWords(err), own.fault()); err != nil {
		return Event{}, objects.Refuse(objects.BadUsage, "the event is not valid: %w", err).Then(advice)
	}
	e := Event{
		Agent: own.Agent, Moment: own.moment(), Dir: own.Directory, Model: own.Model, Usage: own.Usage,
		// Two agents may well number their conversations alike.
		Conversation: objects.SumAgentSession(string(own.Agent) + "\x00" + own.Conversation),
		Tool:         Tool{Files: own.Files, Background: own.Background},
	}
	if own.Command != nil {
		e.Tool.readCommand(*own.Command)
	}
	if own.Text != nil {
		e.Tool.addReplacement(*own.Text)
	}
	if e.Dir, err = filepath.Abs(e.Dir); err != nil {
		return Event{}, err
	}
	e.Tool.finish(own.Call, e.Dir)
	return e, nil
}

func inPlainWords(err error) error {
	if err == nil {
		return nil
	}
	mismatch, isMismatch := errors.AsType[*json.SemanticError](err)
	if !isMismatch {
		return fmt.Errorf("it is not one JSON object in UTF-8: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	switch field := strings.TrimPrefix(string(mismatch.JSONPointer), "/"); {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("it has the unknown field %q", field)
	case field == "":
		return errors.New("it is not a JSON object")
	default:
		return fmt.Errorf("%q has a value of the wrong type", field)
	}
}

func (e ownEvent) moment() Moment {
	return map[string]Moment{
		"prompt": Prompt, "before_tool": BeforeTool, "after_tool": AfterTool, "turn_end": TurnEnd,
	}[e.Event]
}

func (e ownEvent) fault() error {
	isTool := e.moment() == BeforeTool || e.moment() == AfterTool
	namesFiles := len(e.Files) > 0
	describesCall := e.Call != "" || e.Command != nil || namesFiles || e.Text != nil
	folder, noFolder := os.Stat(cmp.Or(e.Directory, "."))
	for _, rule := range []struct {
		holds bool
		says  string
	}{
		{regexp.MustCompile(`^[\w][\w.-]{0,63}$`).MatchString(string(e.Agent)),
			`"agent" must be a name of up to 64 letters, digits, dots, dashes and underscores`},
		{e.moment() != Irrelevant, `"event" must be prompt, before_tool, after_tool or turn_end`},
		{e.Conversation != "", `"conversation" is missing`},
		{noFolder == nil && folder.IsDir(), `"directory" is no folder`},
		{isModelName(e.Model), `"model" must be a name of up to 128 letters, digits and -_.:/@[]`},
		{e.Usage.Valid(), `"usage" must have whole numbers from 0 to 2^53 - 1`},
		{isTool || !describesCall, `only a tool's event has "call", "command", "files" or "text"`},
		{!isTool || e.Call != "", `"call" is missing`},
		{!isTool || namesFiles != (e.Command != nil), `a tool's event has either "command" or "files"`},
		{namesFiles == (e.Text != nil), `"files" and "text" go together`},
		{!slices.Contains(e.Files, ""), `"files" has an empty path`},
		{!e.Background || e.Command != nil, `"background" goes with "command"`},
	} {
		if !rule.holds {
			return errors.New(rule.says)
		}
	}
	return nil
}
