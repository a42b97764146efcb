package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	testresult "github.com/in-toto/attestation/go/predicates/test_result/v0"
	intoto "github.com/in-toto/attestation/go/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"example.com/git-pncc/objects"
)

// exports has the in-toto project's library read the export, and compares it with
// lines such as "COMMIT PASSED [unit] []" and "COMMIT run exact". It returns the receipts.
func (p place) exports(ref string, want ...string) (receipts []*intoto.ResourceDescriptor) {
	p.t.Helper()
	must := func(err error) {
		p.t.Helper()
		if err != nil {
			p.t.Fatal(err)
		}
	}
	var got []string
	for line := range strings.Lines(p.pncc("report", "--format", "in-toto", ref).exits(0).stdout) {
		var statement intoto.Statement
		must(protojson.Unmarshal([]byte(line), &statement))
		commit := statement.GetSubject()[0].GetDigest()["gitCommit"]
		// The spec allows a SHA-256 id under Git's names, and this release of the library does not.
		validate := func(v interface{ Validate() error }) {
			if len(commit) < 64 {
				must(v.Validate())
			}
		}
		validate(&statement)
		receipt := new(intoto.ResourceDescriptor)
		if statement.GetPredicateType() == "https://in-toto.io/attestation/test-result/v0.1" {
			var result testresult.TestResult
			must(protojson.Unmarshal([]byte(protojson.Format(statement.GetPredicate())), &result))
			receipt = result.GetConfiguration()[0]
			got = append(got, fmt.Sprint(commit, " ", result.GetResult(), " ", result.GetPassedTests(), " ", result.GetFailedTests()))
		} else {
			fields := statement.GetPredicate().GetFields()
			must(protojson.Unmarshal([]byte(protojson.Format(fields["receipt"])), receipt))
			got = append(got, commit+" "+fields["kind"].GetStringValue()+" "+fields["evidence"].GetStringValue())
		}
		validate(receipt)
		receipts = append(receipts, receipt)
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("the export of %s is %q, want %q", ref, got, want)
	}
	return receipts
}

// reports requires each pattern to match a whole line of the Markdown.
func (p place) reports(args string, patterns ...string) string {
	p.t.Helper()
	markdown := p.sh("git pncc report " + args)
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + strings.NewReplacer("|", `\|`, "**", `\*\*`, "'", "`").Replace(pattern) + "$").MatchString(markdown) {
			p.t.Errorf("no line is %s in:\n%s", pattern, markdown)
		}
	}
	return markdown
}

func TestReportExportsWhatInTotoAccepts(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			world := newWorld(t)
			world.git("init", "-q", "--object-format="+format, world.at("project").dir)
			repo := world.at("project")
			repo.write(".pncc.toml", "[check.unit]\nrun = 'test ! -e broken || mkdir \"$WORK/once\"'\n[gate]\nrequire = ['unit']\n")
			base := repo.commitEdit("")
			broken := repo.commitEdit("touch broken")
			repo.pncc("check").exits(0)
			repo.pncc("check", "--force").exits(1) // Only a failure that disproves a pass enters the ledger.
			repo.pncc("run", "--id", "fix", "--", "rm", "broken").exits(0)
			fixed := repo.git("rev-parse", "HEAD")
			pass := repo.pncc("check", "--json").exits(0).field("checks.0.receipt_id")
			tip := repo.commitEdit("")

			// The pass speaks for any commit with that content.
			receipts := repo.exports(base+"..", fixed+" run exact", broken+" FAILED [] [unit]", tip+" PASSED [unit] []")
			if digest := receipts[2].GetDigest(); digest["gitBlob"] != pass {
				t.Errorf("the statement names %v, and not the receipt %s", digest, pass)
			}
			repo.exports(fixed, fixed+" run exact", fixed+" PASSED [unit] []")
			repo.exports("fix", fixed+" run exact")

			// A commit that only names a run is not that run's.
			repo.sh("git reset -q --hard HEAD~ && touch extra && git add extra && git commit -q --amend --no-edit")
			repo.exports("HEAD~..")
			repo.pncc("report", "--format", "slsa").exits(2).says("markdown or in-toto")
			repo.commitEdit("echo typo = 1 >>.pncc.toml")
			repo.pncc("report", "--format", "in-toto", "fix").exits(1).says("POLICY_INVALID")
		})
	}
}

func TestReportIsTrueAboutWaiversAndPlatforms(t *testing.T) {
	team := newGateTeam(t, strings.Replace(gatePolicy, `require = ["unit"]`, `require = ["unit", "far"]
[check.far]
run = "false"
platforms = ["aix/ppc64"]`, 1))
	dev := team.dev
	signer := func(who string) string {
		return strings.Fields(dev.sh(`ssh-keygen -l -f "$WORK/` + who + `.pub"`))[1]
	}
	stamp := "'" + string(objects.ThisPlatform) + "' | '20.*Z' | '" + regexp.QuoteMeta(signer("dev")) + "' |"
	tip := dev.commitEdit("sed 's/test -d src/test -e src/' .pncc.toml >new && mv new .pncc.toml")
	dev.pncc("check", "--base", "origin/main")
	dev.reports("origin/main..",
		"| 'unit' | passed, receipt '.*' | "+stamp,
		"| 'unit', as the change has it | passed, receipt '.*' | "+stamp,
		"| 'far' | **no passing receipt** | 'aix/ppc64' |  |  |",
		"**The change alters the policy or its signers, and no admin has approved that.**")
	dev.reports("origin/main.. --branch release/1", "| 'e2e' | **no passing receipt** .*")

	waiver := team.lead.pncc("approve", "--waive", "far", "--reason", "it is down", "--json").exits(0).field("session")
	approval := "| waiving 'far' | '.*' | 'it is down' | '20.*Z' | '" + regexp.QuoteMeta(signer("lead")) + "' | '" + waiver + "' |"
	dev.reports("origin/main..", "| 'far' | **waived**, approval '"+waiver+"' .*", approval, "| the change of policy | .*")

	dev.pncc("publish").exits(0)
	markdown := dev.reports("", "| 'unit' | passed | passed | '.*' | "+stamp, "| 'far' | **waived** | not run .*", approval,
		"| Platform | '"+string(objects.ThisPlatform)+"' |",
		"- That the check 'far' passes as the trusted policy defines it: it was waived.")
	if strings.Contains(markdown, "Every required check") {
		t.Errorf("the report forgets the waiver:\n%s", markdown)
	}
	receipt := dev.exports("HEAD", tip+" PASSED [unit] []", tip+" PASSED [unit] []")[0]
	if got := receipt.GetAnnotations().GetFields()["signer"].GetStringValue(); got != signer("dev") {
		t.Errorf("the statement names the signer %q", got)
	}
	team.lead.pncc("revoke", waiver).exits(0)
	dev.reports("", "- Session '"+waiver+"', which the gate relied on: it has since been revoked.")
}

func TestReportExportsACaptureThatNoTrailerNames(t *testing.T) {
	t.Parallel()
	repo := newRepo(t)
	// The agent writes and commits with Git's hooks off.
	repo.sh(`git pncc init --agent claude && git add .pncc.toml && git commit -qm Policy
	event() {
		printf '{"session_id":"s","cwd":"%s","hook_event_name":"%s","tool_name":"Bash","tool_use_id":"t","tool_input":{"command":"echo the line of the agent"}}' "$PWD" "$1" |
			git pncc hooks run agent claude
	}
	event PreToolUse
	echo the line of the agent >a.txt && git add a.txt && git -c core.hooksPath= commit -qm Work
	event PostToolUse`)
	if message := repo.git("log", "-1", "--format=%B"); message != "Work" {
		t.Fatalf("the message is %q", message)
	}
	repo.exports("HEAD~..", repo.git("rev-parse", "HEAD")+" capture exact")
	repo.reports("HEAD", "# Capture .*")
}
