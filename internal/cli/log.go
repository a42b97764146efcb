package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/git-pncc/internal/text"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

func logCommand() command {
	return command{
		name: "log", filters: true, action: (*call).log,
		summary: "list sessions, newest first",
		about:   "Each session is proven before it is shown.",
		example: "git pncc log",
	}
}

type logRow struct {
	Session   objects.SessionID `json:"session"`
	ID        *string           `json:"id"`
	Kind      objects.Kind      `json:"kind"`
	Verdict   verify.Verdict    `json:"verdict"`
	Status    *objects.Status   `json:"status"`
	Code      *objects.Code     `json:"code"`
	StartedAt objects.Time      `json:"started_at"`
}

func (c *call) log() error {
	tips, err := c.store.Tips()
	if err != nil {
		return err
	}
	var rows []logRow
	unreadable := c.reader().Scan(tips, func(batch []*verify.Evidence, _ float64) {
		for _, e := range batch {
			judgement := verify.Judge(e)
			for _, s := range e.Sessions {
				status, outcome := s.Journal.Outcome()
				row := logRow{Session: s.ID, Kind: s.Kind(), Verdict: judgement.VerdictOf(s), Status: null(status), StartedAt: s.StartedAt()}
				if s.Request != nil {
					row.ID = null(s.Request.ID)
				}
				if failure := outcome.Data.Error; failure != nil {
					row.Code = &failure.Code
				}
				rows = append(rows, row)
			}
		}
	})
	if len(unreadable) > 0 {
		return unreadable[0]
	}
	slices.SortFunc(rows, func(a, b logRow) int { return cmp.Compare(b.StartedAt, a.StartedAt) })
	var plain strings.Builder
	for _, row := range rows {
		fmt.Fprintln(&plain, row.Session, row.Kind, row.Verdict, text.Line(*cmp.Or(row.ID, new(""))))
	}
	return emit(&c.output, struct {
		Sessions []logRow `json:"sessions"`
	}{rows}, plain.String())
}
