//go:build realagents

package standin

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"example.com/git-pncc/objects"
)

type result struct {
	Status    objects.Status `json:"status"`
	Replayed  bool           `json:"replayed"`
	ExitCode  int            `json:"exit_code"`
	Code      objects.Code   `json:"code"`
	ReceiptID string         `json:"receipt_id"`
	Receipt   struct {
		Ext   objects.Ext      `json:"ext"`
		Error *objects.Failure `json:"error"`
		Usage *objects.Usage   `json:"usage"`
	} `json:"receipt"`
}

// TestUnderPncc runs each case twice under git pncc.
func TestUnderPncc(t *testing.T) {
	eachTrial(t, func(t *testing.T, tr *trial) {
		want := tr.scenario
		first, printed := tr.pncc(t)
		tr.noteConversation(printed)
		status := objects.Succeeded
		if want.code != "" {
			status = objects.Failed
		}
		if first.Status != status || first.Code != want.code || first.Replayed || (first.ExitCode == 0) != (want.code == "") {
			t.Fatalf("got %+v, want %s %s\n%s", first, status, want.code, printed)
		}
		if got := first.Receipt; !reflect.DeepEqual(got.Error, want.failure()) || !reflect.DeepEqual(got.Usage, want.usage) {
			t.Errorf("the receipt has %+v and %+v, want %+v and %+v", got.Error, got.Usage, want.failure(), want.usage)
		}
		if model := first.Receipt.Ext.Agent().Model; want.usage != nil && model != tr.program.model {
			t.Errorf("the receipt has the model %q, want %q", model, tr.program.model)
		}
		if !bytes.Contains(printed, []byte(want.says)) {
			t.Errorf("the message lacks %q:\n%s", want.says, printed)
		}
		requests := tr.provider.requests.Load()
		if requests == 0 && want.reply.status != 0 {
			t.Error("the first run did not reach the stand-in")
		}

		second, _ := tr.pncc(t)
		first.Replayed = true
		if !reflect.DeepEqual(second, first) {
			t.Errorf("the retry gave %+v, want %+v", second, first)
		}
		if more := tr.provider.requests.Load() - requests; more != 0 {
			t.Errorf("the retry sent %d requests", more)
		}

		tr.requireNoCanary(t, first.ReceiptID)
		// A program may put its own words in place of the provider's.
		t.Logf("%s, exit %d, %d requests, canary printed: %t",
			cmp.Or(string(first.Code), string(first.Status)), first.ExitCode, requests, bytes.Contains(printed, []byte(canary)))
	})
}

func (tr *trial) pncc(t *testing.T) (r result, printed []byte) {
	stdout, stderr, exit := tr.run(t, slices.Concat([]string{"git", "pncc", "run", "--json", "--id", tr.scenario.name, "--stdin", "none", "--"}, tr.argv)...)
	if err := json.Unmarshal(stdout, &r); err != nil || exit != r.ExitCode {
		t.Fatalf("exit %d: %v\n%s%s", exit, err, stdout, stderr)
	}
	return r, stderr
}

func (tr *trial) requireNoCanary(t *testing.T, receiptID string) {
	stored := tr.git(t, "cat-file", "--batch-all-objects", "--batch")
	if !bytes.Contains(stored, []byte(receiptID+" blob ")) {
		t.Errorf("the receipt %s is not among the objects searched", receiptID)
	}
	if bytes.Contains(stored, []byte(canary)) {
		t.Error("a Git object holds the canary")
	}
	must(t, filepath.WalkDir(tr.repo+"/.git", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(canary)) {
			t.Errorf("%s holds the canary", path)
		}
		return err
	}))
}
