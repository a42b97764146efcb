package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"example.com/git-pncc/internal/history"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func logCommand() command {
	return command{
		name: "log", filters: true, action: (*call).log,
		summary: "list sessions, newest first, or sum what they cost",
		about: "Each session is proven before it is shown. A session must match every filter, in any one of its values. " +
			"With -n or --since only the newest part of the ledger is read. Exits 1 if a part that it reads is damaged.",
		example: "git pncc log --since 12h --status failed\ngit pncc log --since 2026-12-01 --sum-by persona",
		flags: []cli.Flag{
			&cli.IntFlag{Name: "max-count", Aliases: []string{"n"}, Usage: "show only the newest `N` sessions that match"},
			stringFlag("since", "only sessions begun since `WHEN`: an age (12h, 7d), a local date (2026-12-24, '2026-12-24 18:00'), today or yesterday"),
			listFlag("status", "only sessions whose command ended with `STATUS`: succeeded or failed"),
			listFlag("verdict", "only sessions with `VERDICT`, such as bound, active or interrupted"),
			listFlag("code", "only sessions with `CODE`, such as TIMED_OUT"),
			listFlag("kind", "only sessions of `KIND`: run, check or publish"),
			listFlag("id", "only the attempts at the request `ID`"),
			listFlag("persona", "only the work of the persona `WHO`, by id or name"),
			listFlag("human", "only what the human `WHO` answers for, by id or name"),
			listFlag("development-id", "only sessions for the task or ticket `ID`"),
			stringFlag("sum-by", "sum sessions, time, tokens and cost for each `FIELD`: "+alternatives(history.Fields())),
		},
	}
}

func statuses() []objects.Status { return []objects.Status{objects.Succeeded, objects.Failed} }

func kinds() []objects.Kind { return []objects.Kind{objects.Run, objects.Check, objects.Publish} }

func verdicts() []verify.Verdict {
	return []verify.Verdict{
		verify.Bound, verify.Unbound, verify.Active, verify.Claimed, verify.Queued, verify.Interrupted, verify.Unproven,
		verify.Abandoned, verify.Revoked, verify.Conflict, verify.Invalid,
	}
}

func (c *call) log() error {
	query, err := c.logQuery()
	if err != nil {
		return err
	}
	var field history.Field
	if c.IsSet("sum-by") {
		if field, err = choose(c, "--sum-by", strings.ReplaceAll(c.String("sum-by"), "_", "-"), history.Fields()); err != nil {
			return err
		}
	}
	query.Progress = func(done float64) { c.progress(fmt.Sprintf("proving sessions: %.0f%%", 100*done)) }
	listing, err := history.List(c.reader(), query)
	if err != nil {
		return err
	}
	document := struct {
		Sessions *[]history.Row    `json:"sessions,omitzero"`
		SumBy    history.Field     `json:"sum_by,omitzero"`
		Sums     *[]history.Sum    `json:"sums,omitzero"`
		Total    history.Sum       `json:"total"`
		Problems []findingDocument `json:"problems"`
	}{SumBy: field, Total: history.Total(listing.Rows)}
	if field == "" {
		document.Sessions = &listing.Rows
	} else {
		document.Sums = new(history.SumBy(listing.Rows, field))
	}
	// The damage is told last, where a long table cannot scroll it away.
	switch s := newScreen(); {
	case c.json:
	case len(listing.Rows) == 0 && len(listing.Unreadable) == 0 && c.NumFlags() == 0:
		c.say("no sessions yet; git pncc run makes one, and git pncc fetch brings a remote's")
	case len(listing.Rows) == 0:
		c.say("no session matches")
	case field == "":
		err = c.print(logTable(listing.Rows, s).render(s))
	default:
		err = c.print(sumTable(field, *document.Sums, document.Total).render(s))
	}
	document.Problems = c.findings("unreadable:", listing.Unreadable)
	if err = cmp.Or(err, emit(&c.output, document, "")); err == nil && len(document.Problems) > 0 {
		return exitStatus(exitFailed)
	}
	return err
}

func (c *call) logQuery() (q history.Query, err error) {
	q.Limit = -1
	if c.IsSet("max-count") {
		if q.Limit = c.Int("max-count"); q.Limit < 0 {
			return q, c.usage("-n takes a count, and not %d", q.Limit)
		}
	}
	// An unset variable in a script must not select everything, or nothing.
	for _, name := range []string{"status", "verdict", "code", "kind", "id", "persona", "human", "development-id"} {
		if slices.Contains(c.list(name), "") {
			return q, c.usage("--%s is empty", name)
		}
	}
	q.IDs, q.DevelopmentIDs = c.list("id"), c.list("development-id")
	q.Personas, q.Humans = c.list("persona"), c.list("human")
	for _, word := range c.words("code") {
		code := objects.Code(strings.ToUpper(word))
		if q.Codes = append(q.Codes, code); !code.Valid() {
			return q, c.usage("--code takes a code such as TIMED_OUT, and not %q", word)
		}
	}
	if c.IsSet("since") {
		var ok bool
		if q.Since, ok = parseSince(c.String("since"), time.Now()); !ok {
			return q, c.usage("--since takes an age such as 12h or 7d, or a date such as 2026-12-24 or '2026-12-24 18:00', and not %q", c.String("since"))
		}
	}
	return q, cmp.Or(chooseAll(c, "status", statuses(), &q.Statuses), chooseAll(c, "verdict", verdicts(), &q.Verdicts), chooseAll(c, "kind", kinds(), &q.Kinds))
}

// parseSince reads an age, or a date, which is local unless it names its zone.
func parseSince(value string, now time.Time) (time.Time, bool) {
	if daysAgo := slices.Index([]string{"today", "yesterday"}, value); daysAgo >= 0 {
		return time.Date(now.Year(), now.Month(), now.Day()-daysAgo, 0, 0, 0, 0, now.Location()), true
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if date, err := time.ParseInLocation(layout, strings.Replace(value, " ", "T", 1), now.Location()); err == nil {
			return date, true
		}
	}
	// A bare number could as well be a year as seconds.
	var age duration
	_, notBare := strconv.ParseFloat(value, 64)
	ok := notBare != nil && age.Set(value) == nil
	return now.Add(-time.Duration(age)), ok
}
