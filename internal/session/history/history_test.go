package history

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

func second(n int64) objects.Time { return objects.At(time.Unix(n, 0)) }

func TestFilter(t *testing.T) {
	row := Row{
		Kind: objects.Run, Status: new(objects.Failed), ID: new("night/lexer"), StartedAt: new(second(100)),
		Human: &objects.Identity{ID: "ann@example.com", Name: "Ann"},
	}
	for _, c := range []struct {
		name   string
		filter Filter
		want   bool
	}{
		{"no filter", Filter{}, true},
		{"any value of a list", Filter{Kinds: []objects.Kind{objects.Check, objects.Run}}, true},
		{"every list", Filter{IDs: []string{"night/lexer"}, Statuses: []objects.Status{objects.Succeeded}}, false},
		{"the start of an id", Filter{IDPrefixes: []string{"night/"}}, true},
		{"the end of an id", Filter{IDPrefixes: []string{"lexer"}}, false},
		{"a name in another case", Filter{Humans: []string{"ANN"}}, true},
		{"a name and an address", Filter{Humans: []string{"Ann <ann@example.com>"}}, true},
		{"a persona that the row lacks", Filter{Personas: []string{""}}, false},
		{"since its very start", Filter{Period: Period{Since: time.Unix(100, 0)}}, true},
		{"since later", Filter{Period: Period{Since: time.Unix(101, 0)}}, false},
		{"until its very start", Filter{Period: Period{Until: time.Unix(100, 0)}}, false},
		{"until later", Filter{Period: Period{Until: time.Unix(101, 0)}}, true},
	} {
		if got := c.filter.matches(row); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
	if !(Filter{Period: Period{Since: time.Unix(101, 0)}}).matches(Row{}) {
		t.Error("a session whose start is unknown is hidden")
	}
}

func TestNewestKeepsDamageInSight(t *testing.T) {
	rows := []Row{
		{Session: "old", StartedAt: new(second(1))},
		{Session: "first", StartedAt: new(second(2)), Attempt: new(1)},
		{Session: "damaged"},
		{Session: "second", StartedAt: new(second(2)), Attempt: new(2)},
	}
	var got []objects.SessionID
	for _, row := range (Query{Limit: 3}).newest(rows) {
		got = append(got, row.Session)
	}
	if want := []objects.SessionID{"damaged", "second", "first"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSumBy(t *testing.T) {
	cost := func(model string, micro int64) Row {
		return Row{Model: known(model), Usage: &objects.Usage{CostMicroUSD: micro}}
	}
	rows := []Row{cost("cheap", 1), cost("", 5), cost("cheap", 2), cost("huge", math.MaxInt64), cost("huge", 1)}
	var got string
	for _, sum := range SumBy(rows, ByModel) {
		got += fmt.Sprintf("%s:%d:%d ", Value(sum.Value), sum.Sessions, sum.CostMicroUSD)
	}
	if want := "huge:2:9223372036854775807 :1:5 cheap:2:3 "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhichRunHasAConversationsTotals(t *testing.T) {
	run := func(tokens, ended int64) agentRun {
		return agentRun{&objects.Usage{InputTokens: tokens}, time.Unix(ended, 0)}
	}
	for _, c := range []struct {
		name       string
		this, than agentRun
		want       bool
	}{
		{"the later one", run(5, 2), run(9, 1), true},
		{"the earlier one", run(9, 1), run(5, 2), false},
		{"a later one that reported nothing", run(0, 2), run(5, 1), false},
		{"an earlier one, beside one that reported nothing", run(5, 1), run(0, 2), true},
		{"one that reported nothing, beside none", run(0, 1), agentRun{}, true},
	} {
		if got := c.this.replaces(c.than); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

// open returns an open session that began at the second 100.
func open(kind objects.Kind, later ...objects.Event) *verify.Session {
	journal := verify.Journal{{Type: objects.SessionOpened, At: second(100)}, {Type: objects.OrganActivated}}
	journal = append(journal, later...)
	return &verify.Session{Stored: &refs.Session{}, Request: &objects.Request{Kind: kind}, Journal: journal}
}

func TestWhenACommandWasRunning(t *testing.T) {
	failed := open(objects.Run, objects.Event{Type: objects.OrganFailed, At: second(200)})
	live := open(objects.Run)
	live.Live = true
	for _, c := range []struct {
		name    string
		session *verify.Session
		at      int64
		want    bool
	}{
		{"before its start", failed, 99, false},
		{"at its start", failed, 100, true},
		{"at its end", failed, 200, true},
		{"after its end", failed, 201, false},
		{"still running", live, 900, true},
		{"interrupted, at a time unknown", open(objects.Run), 101, false},
	} {
		if got := ranAt(c.session, time.Unix(c.at, 0)); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestWhichOpenSessionNeedsAPerson(t *testing.T) {
	live, damaged := open(objects.Run), open(objects.Check)
	live.Live = true
	damaged.Err = objects.Refuse(objects.JournalBroken, "damaged")
	for _, c := range []struct {
		name    string
		session *verify.Session
		want    bool
	}{
		{"an interrupted run", open(objects.Run), true},
		{"a run under way", live, false},
		{"an interrupted check, which simply runs again", open(objects.Check), false},
		{"a damaged check", damaged, true},
	} {
		if got := NeedsPerson(verify.Target{Named: c.session}); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}
