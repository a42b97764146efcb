//go:build sweep

package e2e

import "testing"

func TestSweepCrashes(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenarios(), crashAtPoint)
}

func TestSweepOneVeto(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenarios(), faultVeto("-eq"))
}

func TestSweepLastingVeto(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenarios(), faultVeto("-ge"))
}

func TestSweepGroupKilled(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenarios(), faultKillGroup)
}

func TestSweepFullDisk(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenariosNamed("success", "rollback", "isolate", "remote", "recover", "sync"), faultFullDisk)
}

func TestSweepGC(t *testing.T) {
	t.Parallel()
	crashSweep(t, crashScenariosNamed("success", "rollback", "isolate", "remote", "sync"), faultGC)
}
