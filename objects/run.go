package objects

import "github.com/go-json-experiment/json"

// A RunExt is what the request of a run says in its ext.
type RunExt struct {
	// BatchBase is the commit that the run's batch began at, if it is part of one.
	BatchBase ID `json:"batch_base,omitzero"`
}

// Ext returns r in the form that a record stores.
func (r RunExt) Ext() Ext {
	if !r.BatchBase.Valid() {
		return ""
	}
	data, _ := json.Marshal(r) // An id always marshals.
	return Ext(data)
}

// Run returns what e says about a run, or nothing if that is malformed.
func (e Ext) Run() RunExt {
	var r RunExt
	if e == "" || json.Unmarshal([]byte(e), &r) != nil || !r.BatchBase.Valid() {
		return RunExt{}
	}
	return r
}
