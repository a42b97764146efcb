package workspace

// UseCheckout notes that the session works in a private checkout at dir. The
// checkout is its taker's to release, and nothing in it is anyone's work.
func (w *Workspace) UseCheckout(dir string) error {
	w.site.CommonDir = w.store.Repo.CommonDir
	w.site.Top = dir
	w.site.Isolated = true
	w.site.Disposable = true
	return w.hold.Write(w.site)
}
