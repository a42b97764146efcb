package scaffold

import "testing"

func TestLandingStage(t *testing.T) {
	for main, want := range map[string]string{
		"":                                       "test",
		gitlabMain:                               "test",
		"job: {script: [!reference [a, b]]}":     "test",
		"stages: [build, test]":                  "test",
		"stages: [.pre, build, deploy]":          "build",
		"\ufeffstages:\r\n  - lint\r\n":          "lint",
		"spec: {inputs: {}}\n---\nstages: [one]": "one",
		"include: ci.yml\nstages: [one]":         "one",
		"include: [{local: ci.yml}]":             ".post",
		"stages: [.post]":                        ".post",
		"stages: [":                              ".post",
	} {
		if got := landingStage([]byte(main)); got != want {
			t.Errorf("landingStage(%q) = %q, want %q", main, got, want)
		}
	}
}
