package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/git-pncc/internal/run/batch"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/refs"
	"example.com/git-pncc/verify"
)

type logOptions struct {
	filters        []*option
	maxCount       int
	maxCountOrigin origin
	sumBy          string
	verbose        bool
	period         periodFlags
	// Each of these filters may be repeated.
	statuses, verdicts, codes, kinds, ids, batches, personas, humans, developmentIDs []string
}

func logCommand() command {
	o := new(logOptions)
	cmd := command{
		name: "log", action: o.run,
		summary: "list what has run, newest first, or sum what it cost",
		about: "Each row is a session: one attempt at a check, a run or other work. It is proven before it is shown. " +
			"A session must match every filter, in any one of its values. " +
			"With -n or --since only the newest part of the ledger is read. " +
			"Exits 1 if a part that it reads is damaged.",
		example: "git pncc log --since 12h --status failed\ngit pncc log --since 2026-12-01 --sum-by persona",
		flags: []*option{
			intFlag(&o.maxCount, "max-count",
				"show only the newest `N` sessions that match").short("n").originIn(&o.maxCountOrigin),
			o.period.sinceFlag("sessions begun"),
			o.period.untilFlag("sessions begun"),
			listFlag(&o.statuses, "status",
				"only sessions whose command ended with `STATUS`: succeeded or failed").offers(lowered(statuses())...),
			listFlag(&o.verdicts, "verdict",
				"only sessions with `VERDICT`, such as bound, active or interrupted").offers(lowered(verdicts())...),
			listFlag(&o.codes, "code", "only sessions with `CODE`, such as TIMED_OUT").offers(failureCodes()...),
			listFlag(&o.kinds, "kind", "only sessions of `KIND`: "+alternatives(kinds())).offers(lowered(kinds())...),
			listFlag(&o.ids, "id", "only the attempts at the request `ID`"),
			listFlag(&o.batches, "batch", "only the tasks and fixes of the batch `NAME`"),
			listFlag(&o.personas, "persona", "only the work of the persona `WHO`, by id or name"),
			listFlag(&o.humans, "human", "only what the human `WHO` answers for, by id or name"),
			listFlag(&o.developmentIDs, "development-id", "only sessions for the task or ticket `ID`"),
			stringFlag(&o.sumBy, "sum-by",
				"sum sessions, time, tokens and cost for each `FIELD`: "+alternatives(history.Fields())).
				offers(lowered(history.Fields())...),
		},
	}
	o.filters = cmd.flags
	cmd.flags = append(cmd.flags, verboseFlag(&o.verbose, "show every session's id, kind, persona and verdict"))
	return cmd
}

func statuses() []objects.Status { return []objects.Status{objects.Succeeded, objects.Failed} }

func kinds() []objects.Kind {
	return []objects.Kind{
		objects.Run, objects.Check, objects.Publish, objects.Capture, objects.Approve, objects.Pruning,
	}
}

func verdicts() []verify.Verdict {
	return []verify.Verdict{
		verify.Bound, verify.Draft, verify.Approved, verify.Unbound, verify.Active, verify.Claimed, verify.Queued,
		verify.Interrupted, verify.Unproven, verify.Abandoned, verify.Revoked, verify.Conflict, verify.Invalid,
		verify.Pruned, verify.Restarted,
	}
}

func (o *logOptions) run(_ context.Context, out *output, store *refs.Store, _ operands) error {
	query, err := o.query()
	if err != nil {
		return err
	}
	var field history.Field
	if o.sumBy != "" {
		if field, err = choose("--sum-by", strings.ReplaceAll(o.sumBy, "_", "-"), history.Fields()); err != nil {
			return err
		}
	}
	query.Progress = func(done float64) { out.progress(fmt.Sprintf("proving records: %.0f%%", 100*done)) }
	view := openViewer(out, store)
	listing, err := history.List(view.Reader, query)
	if err != nil {
		return err
	}
	document := struct {
		Sessions *[]history.Row    `json:"sessions,omitzero"`
		SumBy    history.Field     `json:"sum_by,omitzero"`
		Sums     *[]history.Sum    `json:"sums,omitzero"`
		Total    history.Sum       `json:"total"`
		Problems []findingDocument `json:"problems"`
		// SignersUnknown is as in a history.Detail.
		SignersUnknown bool `json:"signers_unknown,omitzero"`
	}{SumBy: field, SignersUnknown: view.signersUnknown, Total: history.Total(listing.Rows)}
	if field == "" {
		document.Sessions = &listing.Rows
	} else {
		document.Sums = new(history.SumBy(listing.Rows, field))
	}
	// Damage is reported last, where a long table cannot scroll it away.
	switch s := newScreen(); {
	case out.json:
	case len(listing.Rows) == 0 && len(listing.Unreadable) == 0 && !slices.ContainsFunc(o.filters, (*option).isTyped):
		out.say("nothing has run here yet; git pncc fetch brings what ran elsewhere")
	case len(listing.Rows) == 0:
		out.say("nothing matches")
	case field == "":
		err = out.print(logTable(listing.Rows, s, o.verbose).render(s))
	default:
		err = out.print(sumTable(field, *document.Sums, document.Total).render(s))
	}
	document.Problems = out.findings("unreadable:", listing.Unreadable)
	return cmp.Or(err, emitVerdict(out, document, "", len(document.Problems) == 0))
}

// query checks the filters, and returns the query that they describe.
func (o *logOptions) query() (q history.Query, err error) {
	q.Limit = -1
	if o.maxCountOrigin != notGiven {
		if o.maxCount < 0 {
			return q, usage("-n takes a count, and not %d", o.maxCount)
		}
		q.Limit = o.maxCount
	}
	q.IDs, q.DevelopmentIDs, q.Personas, q.Humans = o.ids, o.developmentIDs, o.personas, o.humans
	for _, name := range o.batches {
		q.IDPrefixes = append(q.IDPrefixes, batch.Name(strings.TrimSuffix(name, "/")).Prefix())
	}
	for _, word := range splitAtCommas(o.codes) {
		code := objects.Code(strings.ToUpper(word))
		if !code.Valid() {
			return q, usage("--code takes a code such as TIMED_OUT, and not %q", word)
		}
		q.Codes = append(q.Codes, code)
	}
	if q.Period, err = o.period.parse(time.Now()); err != nil {
		return q, err
	}
	if q.Statuses, err = chooseAll("--status", o.statuses, statuses()); err != nil {
		return q, err
	}
	if q.Verdicts, err = chooseAll("--verdict", o.verdicts, verdicts()); err != nil {
		return q, err
	}
	q.Kinds, err = chooseAll("--kind", o.kinds, kinds())
	return q, err
}
