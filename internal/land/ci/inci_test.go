package ci

import "testing"

func TestOnlyAMachineThatSaysSoIsInCI(t *testing.T) {
	for value, want := range map[string]bool{
		"true": true, "1": true, "woodpecker": true,
		"": false, "false": false, "False": false, "0": false,
	} {
		job, err := Detect(func(name string) string { return map[string]string{"CI": value}[name] })
		if err != nil || job.InCI != want {
			t.Errorf("CI=%q: in CI is %v, want %v; error: %v", value, job.InCI, want, err)
		}
	}
}
