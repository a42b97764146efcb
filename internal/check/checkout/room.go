package checkout

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"example.com/git-pncc/internal/sys/disk"
)

// A move is between a path in the checkout and one beside it, both within the slot.
type move struct{ inside, outside string }

// makeRoom clears the paths of outputs, and gives a member what it has kept.
// Links may be anywhere in a checkout, so it works through a root that none can leave.
func (c *Checkout) makeRoom() error {
	if len(c.spec.Outputs) == 0 && len(c.spec.Keep) == 0 {
		return nil
	}
	slot, err := os.OpenRoot(c.slot.Path)
	if err != nil {
		return err
	}
	defer slot.Close()
	if err := errors.Join(c.discard(asideName), c.setAside(slot), c.lendKept(slot)); err != nil {
		return err
	}
	for _, output := range c.spec.Outputs {
		// The sweep has removed all others.
		if inside := path.Join(workName, output); keepList(c.spec.Keep).covers(output) && exists(slot, inside) {
			if err := disk.RemoveAll(c.path(inside)); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAside moves what setup wrote at the paths of outputs. To remove it would make setup run for each check.
func (c *Checkout) setAside(slot *os.Root) error {
	for i, output := range c.spec.Outputs {
		m := move{path.Join(workName, output), fmt.Sprint(asideName, "/", i)}
		if !c.manifest.Root.lists(output) || !exists(slot, m.inside) {
			continue
		}
		if err := rename(slot, m.inside, m.outside); err != nil {
			return err
		}
		c.asides = append(c.asides, m)
	}
	return nil
}

// lendKept moves what a member has kept into the checkout, unless setup has written there.
func (c *Checkout) lendKept(slot *os.Root) error {
	if !c.spec.Member {
		return nil
	}
	for _, kept := range c.spec.Keep {
		name := sha256.Sum256([]byte(c.spec.keeper() + kept))
		m := move{path.Join(workName, kept), fmt.Sprintf("%s/%x", keptName, name[:16])}
		if _, err := slot.Lstat(m.inside); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if exists(slot, m.outside) {
			if err := rename(slot, m.outside, m.inside); err != nil {
				return err
			}
		}
		c.lent = append(c.lent, m)
	}
	return nil
}

// moveBack undoes makeRoom. Where it fails, a member loses what it kept, or setup runs again.
func (c *Checkout) moveBack() {
	if len(c.lent)+len(c.asides) == 0 {
		return
	}
	slot, err := os.OpenRoot(c.slot.Path)
	if err != nil {
		return
	}
	defer slot.Close()
	for _, m := range c.lent {
		_ = rename(slot, m.inside, m.outside)
	}
	for _, m := range slices.Backward(c.asides) {
		_ = slot.RemoveAll(m.inside)
		_ = rename(slot, m.outside, m.inside)
	}
}

func exists(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

func rename(root *os.Root, from, to string) error {
	if err := root.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	return root.Rename(from, to)
}
