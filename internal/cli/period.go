package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/git-pncc/internal/session/history"
)

// periodFlags are the values of --since and --until.
type periodFlags struct{ since, until string }

func (p *periodFlags) sinceFlag(what string) *option {
	const forms = "an age (12h, 7d), a local date (2026-12-24, '2026-12-24 18:00'), today or yesterday"
	return stringFlag(&p.since, "since", "only "+what+" since `WHEN`: "+forms).offers("today", "yesterday")
}

func (p *periodFlags) untilFlag(what string) *option {
	return stringFlag(&p.until, "until", "only "+what+" until `WHEN`, written as for --since; a day counts whole").
		offers("today", "yesterday")
}

func (p periodFlags) parse(now time.Time) (period history.Period, err error) {
	if period.Since, _, err = parseMoment("--since", p.since, now); err != nil {
		return period, err
	}
	var isDay bool
	if period.Until, isDay, err = parseMoment("--until", p.until, now); err != nil {
		return period, err
	}
	if isDay {
		period.Until = period.Until.AddDate(0, 0, 1)
	}
	if p.until != "" && !period.Until.After(period.Since) {
		return period, usage("--until %q is not later than --since %q", p.until, p.since)
	}
	return period, nil
}

// parseMoment reads an age, or a date, which is local unless it names its zone.
// For a whole day it returns its start, and for no value the zero time.
func parseMoment(flag, value string, now time.Time) (moment time.Time, isDay bool, err error) {
	if value == "" {
		return time.Time{}, false, nil
	}
	if daysAgo := slices.Index([]string{"today", "yesterday"}, value); daysAgo >= 0 {
		return time.Date(now.Year(), now.Month(), now.Day()-daysAgo, 0, 0, 0, 0, now.Location()), true, nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if date, err := time.ParseInLocation(layout, strings.Replace(value, " ", "T", 1), now.Location()); err == nil {
			return date, layout == time.DateOnly, nil
		}
	}
	// A bare number could as well be a year as seconds.
	var age duration
	if _, notBare := strconv.ParseFloat(value, 64); notBare != nil && age.Set(value) == nil {
		return now.Add(-time.Duration(age)), false, nil
	}
	const forms = "an age such as 12h or 7d, or a date such as 2026-12-24 or '2026-12-24 18:00'"
	return time.Time{}, false, usage("%s takes %s, and not %q", flag, forms, value)
}
