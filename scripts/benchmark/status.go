package main

// status compares ours with Git's, in a large tree that differs from HEAD.
func status(b bench) {
	r := b.kept("status", func(r repo) {
		r.fill(50_000)
		r.sh(`printf 'version = 2\n[check.a]\nrun = "true"\n[check.b]\nrun = "true"\n[check.c]\nrun = "true"\npaths = ["!/src/001/"]\n' >.pncc.toml
			git commit -qam Policy && echo stray >stray && git -c pncc.cache="$PWD.cache" pncc check && rm -rf "$PWD.cache"`)
		r.settle()
	})
	t := interleave(21, r.trial("git", "pncc", "status"), r.status())
	row("`status`, 3 checks, 50,000 files", statusName, t[0], t[1], 4)
	r.memory("Memory for that", 100, "status")
}
