package policy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
)

// maxShown is the length of the longest text that a refusal repeats in full or
// suggests a correction for.
const maxShown = 80

func quote(text string) string {
	if len(text) > maxShown {
		return fmt.Sprintf("%.*q...", maxShown/2, text)
	}
	return strconv.Quote(text)
}

// suggest returns advice for a word that is not among the choices. It names the
// closest choice if the word looks like a typo, and returns otherwise if not.
func suggest(word string, choices []string, otherwise string) string {
	if len(word) > maxShown {
		return otherwise
	}
	advice := otherwise
	fewest := max(2, len(word)/3) + 1
	for _, choice := range choices {
		edits := smetrics.WagnerFischer(strings.ToLower(word), strings.ToLower(choice), 1, 1, 1)
		if edits < fewest {
			advice = "did you mean " + quote(choice) + "?"
			fewest = edits
		}
	}
	return advice
}
