package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/git-pncc/internal/session/explain"
	"example.com/git-pncc/internal/session/history"
	"example.com/git-pncc/objects"
	"example.com/git-pncc/verify"
)

// roomy is the width of a terminal that has room for whole session ids.
const roomy = 140

// logTable has a row for each session. Unless it is verbose it leaves out what all
// that went well have in common, and lists checks alone as check reports them.
func logTable(rows []history.Row, s screen, verbose bool) *table {
	narrow := 0 < s.width && s.width < roomy
	onlyChecks := !verbose && !slices.ContainsFunc(rows, isOtherThanCheck)
	id, request := column{title: "SESSION"}, column{title: "REQUEST", most: 40}
	if onlyChecks {
		id.title, request.title = "RECEIPT", "CHECK"
	} else if narrow {
		request.most = 20
	}
	t := &table{columns: []column{
		id, {title: "STARTED", spare: 1},
		{title: "TOOK", right: true, spare: 3}, {title: "KIND", spare: 6},
		request, {title: "PERSONA", most: 20, spare: 5}, {title: "MODEL", most: 28, spare: 7},
		{title: "VERDICT"}, {title: "RESULT"},
		{title: "TOKENS", right: true, spare: 4}, {title: "COST", right: true, spare: 2}, {title: "NOTES"},
	}}
	for _, r := range rows {
		id, kind, result := string(r.Session), string(r.Kind), resultCell(r)
		started, persona := startedAt(r), ""
		if verbose || r.Kind.Authors() {
			persona = history.Value(r.Persona).ID
		}
		if narrow {
			id = id[:8]
			started = strings.TrimPrefix(started, time.Now().Format("2006-"))
			result.text = strings.TrimPrefix(result.text, string(objects.Failed)+" ")
		}
		if onlyChecks {
			id, kind = cmp.Or(history.Value(r.ReceiptID).Short(), id), ""
		}
		usage := history.Value(r.Usage)
		cells := []cell{
			{id, yellow}, {text: started}, {text: took(r)}, {text: kind}, {text: requestName(r)}, {text: persona},
			{text: history.Value(r.Model)}, verdictCell(r.Verdict, verbose), result,
			{text: thousands(usage.InputTokens + usage.OutputTokens)}, {text: dollars(usage.CostMicroUSD)},
			{text: notes(r)},
		}
		if r.Superseded {
			for i := range cells {
				cells[i].colour = dim
			}
		}
		t.add(cells...)
	}
	return t
}

// isOtherThanCheck is false for a record that is too damaged to tell, whose kind is only a default.
func isOtherThanCheck(r history.Row) bool {
	isUnreadable := r.Kind == objects.Run && r.Human == nil && r.Code != nil
	return r.Kind != objects.Check && !isUnreadable
}

func startedAt(r history.Row) string {
	if r.StartedAt == nil {
		return ""
	}
	return r.StartedAt.Time().Local().Format("2006-01-02 15:04")
}

func took(r history.Row) string {
	if r.FinishedAt == nil {
		return ""
	}
	return briefly(r.Took())
}

// requestName is the best name that a request has.
func requestName(r history.Row) string {
	if r.Publication != nil {
		return string(r.Publication.ID)
	}
	return history.Value(cmp.Or(r.ID, r.Name, r.Title, r.Program))
}

// verdictCell is empty for a session that simply has its receipt, unless it is verbose.
func verdictCell(verdict verify.Verdict, verbose bool) cell {
	if !verbose && (verdict == verify.Bound || verdict == verify.Draft) {
		return cell{}
	}
	switch verdict {
	case verify.Bound, verify.Draft, verify.Approved:
		return cell{text: string(verdict)}
	case verify.Invalid, verify.Conflict:
		return cell{string(verdict), red}
	case verify.Active, verify.Claimed, verify.Queued:
		return cell{string(verdict), cyan}
	case verify.Abandoned, verify.Revoked, verify.Pruned, verify.Restarted:
		return cell{string(verdict), dim}
	}
	return cell{string(verdict), yellow}
}

func resultCell(r history.Row) cell {
	if history.Value(r.Status) == objects.Succeeded {
		return cell{string(objects.Succeeded), green}
	}
	return cell{strings.TrimSpace(string(history.Value(r.Status)) + " " + string(history.Value(r.Code))), red}
}

// outcome says in words how a session's command ended. It gives "" if it has not.
func outcome(r history.Row) string {
	if r.Status == nil {
		return ""
	} else if r.Code == nil {
		return string(*r.Status)
	}
	return explain.Outcome(*r.Status, *r.ExitCode, &objects.Failure{Code: *r.Code})
}

func notes(r history.Row) string {
	var said []string
	if r.Kind == objects.Approve && r.Name != nil {
		said = append(said, "waived")
	}
	if r.Untrusted {
		said = append(said, "untrusted")
	}
	if r.Publication != nil && r.Publication.State != objects.PublishedVerified {
		said = append(said, "stage "+string(r.Publication.State))
	}
	if r.Superseded {
		said = append(said, "superseded")
	} else if attempt := history.Value(r.Attempt); attempt > 1 {
		said = append(said, fmt.Sprint("attempt ", attempt))
	}
	return strings.Join(said, ", ")
}

func sumTable(field history.Field, sums []history.Sum, total history.Sum) *table {
	t := &table{columns: []column{
		{title: strings.ToUpper(string(field)), most: 64},
		{title: "SESSIONS", right: true}, {title: "SUCCEEDED", right: true},
		{title: "FAILED", right: true}, {title: "TIME", right: true, spare: 1}, {title: "INPUT", right: true},
		{title: "CACHED", right: true, spare: 2}, {title: "OUTPUT", right: true}, {title: "COST", right: true},
	}}
	add := func(name string, s history.Sum, c colour) {
		took := time.Duration(min(s.DurationMS, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
		t.add(cell{name, c}, cell{strconv.Itoa(s.Sessions), c}, cell{strconv.Itoa(s.Succeeded), c},
			cell{strconv.Itoa(s.Failed), c}, cell{briefly(took), c},
			cell{thousands(s.InputTokens), c}, cell{thousands(s.CachedTokens), c},
			cell{thousands(s.OutputTokens), c}, cell{dollars(s.CostMicroUSD), c})
	}
	for _, sum := range sums {
		add(cmp.Or(history.Value(sum.Value), "(none)"), sum, "")
	}
	add("(total)", total, bold)
	return t
}
