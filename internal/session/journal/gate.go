package journal

import "example.com/git-pncc/objects"

// SaveGate records that a publication has passed a gate. One that takes several
// events is saved in one step all the same.
func (j *Journal) SaveGate(gate *objects.Gate) error {
	parts, rest, size := gate.Split()
	if err := j.NeedRoom(size + objects.MaxRecord); err != nil {
		return objects.Refuse(objects.LimitExceeded,
			"the journal of session %s has no room for a gate with %d passes", j.Request.Session, len(gate.Receipts)).
			Then("git pncc abandon %s, and publish again; if that fails too, join some checks into one",
				j.Request.Session)
	}
	for _, part := range parts {
		j.Add(objects.GateListed, objects.EventData{Part: &part})
	}
	j.Add(objects.GatePassed, objects.EventData{Gate: &rest, Platform: objects.ThisPlatform})
	return j.Save()
}
