package policy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
)

// maxShown bounds the user's text that a refusal repeats or looks for a
// likeness of.
const maxShown = 80

func quote(text string) string {
	if len(text) > maxShown {
		return fmt.Sprintf("%.*q...", maxShown/2, text)
	}
	return strconv.Quote(text)
}

// suggest returns the next step for a word that is not among choices: to write
// the nearest of them if one is near, or else otherwise.
func suggest(word string, choices []string, otherwise string) string {
	if len(word) > maxShown {
		return otherwise
	}
	next, least := otherwise, max(2, len(word)/3)+1
	for _, choice := range choices {
		edits := smetrics.WagnerFischer(strings.ToLower(word), strings.ToLower(choice), 1, 1, 1)
		if edits < least {
			next, least = "did you mean "+quote(choice)+"?", edits
		}
	}
	return next
}
