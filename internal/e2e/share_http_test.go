package e2e

import (
	"bytes"
	"io"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const sharePassword = "hunter2-s3cret"

// A shareServer is "git http-backend" on loopback. The user "writer" may push,
// and "reader" may not.
type shareServer struct {
	*httptest.Server
	backend http.Handler
	// lose is how many more pushes take effect and get no answer.
	lose atomic.Int32
}

func shareServe(origin place) *shareServer {
	origin.t.Helper()
	program, err := exec.LookPath("git")
	if err != nil {
		origin.t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(origin.git("--exec-path"), "git-remote-http")); err != nil {
		origin.t.Skip("this Git was built without HTTP")
	}
	s := &shareServer{backend: &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: append([]string{"GIT_PROJECT_ROOT=" + origin.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=user"}, origin.env...),
	}}
	s.Server = httptest.NewServer(s)
	origin.t.Cleanup(s.Close)
	return s
}

func (s *shareServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	pushing := strings.HasSuffix(r.URL.String(), "git-receive-pack")
	switch {
	case password != sharePassword:
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	case pushing && user != "writer":
		w.WriteHeader(http.StatusForbidden)
	case pushing && r.Method == http.MethodPost && s.lose.Add(-1) >= 0:
		s.backend.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	default:
		s.backend.ServeHTTP(w, r)
	}
}

func (s *shareServer) as(login string) string {
	return strings.Replace(s.URL, "://", "://"+login+"@", 1) + "/origin.git"
}

// shareOverHTTP returns n clones whose origin is a server, with a credential helper for the login.
func shareOverHTTP(t *testing.T, n int) (*shareServer, []place) {
	t.Helper()
	origin, clones := shareClones(t, n)
	server := shareServe(origin)
	for _, clone := range clones {
		clone.git("config", "remote.origin.url", server.URL+"/origin.git")
		clone.git("config", "credential.helper", "!printf 'username=writer\\npassword="+sharePassword+"\\n' #")
	}
	return server, clones
}

func TestShareOverHTTP(t *testing.T) {
	t.Parallel()
	_, clones := shareOverHTTP(t, 3)
	shareRace(t, clones, 7, shareRun(count+"; exit 7"))
	clones[0].ran(1)
	clones[1].pncc("run", "--", "true").exits(0)
	clones[1].pncc("sync").exits(0)
	// A fresh clone, and a repair, log in as this repository does.
	clones[2].pncc("verify", "--clone", "origin", "--strict", "--json").exits(0).has("sessions=2")
	clones[2].pncc("sync", "--repair", "--json").exits(0).has("sessions=1")
}

func TestShareALostAnswerIsRecognised(t *testing.T) {
	t.Parallel()
	server, clones := shareOverHTTP(t, 2)
	server.lose.Store(100)
	end := clones[0].pncc(shareRun(count+"; echo out", "--share", "--keep-output")...).exits(0).has("replayed=false")
	if lost := 100 - server.lose.Load(); lost != 3 || strings.Contains(end.stderr, "warning") {
		t.Fatalf("want claim, output and result pushed once each with no warning, but %d pushes and %v", lost, end)
	}
	clones[1].pncc(shareRun(count+"; echo out", "--keep-output")...).exits(0).has("replayed=true").says("out\n")
	clones[1].ran(1)
	clones[1].pncc("run", "--", "true").exits(0)
	clones[1].pncc("push", "--json").exits(0).has("pushed_shards=1")
	clones[1].pncc("forget", "job", "--remote", "origin", "--json").exits(0).has("deleted_on_remote.#=1")
}

func TestShareNamesTheCauseAndNoPassword(t *testing.T) {
	t.Parallel()
	origin, clones := shareClones(t, 1)
	server, clone := shareServe(origin), clones[0]
	pncc := func(args ...string) ending {
		t.Helper()
		end := clone.pncc(args...)
		if strings.Contains(end.stdout+end.stderr, "hunter2") {
			t.Fatalf("a password is shown: %v", end)
		}
		return end
	}
	run := func(url, id string) ending {
		t.Helper()
		return pncc("run", "--json", "--remote", url, "--id", id, "--", "sh", "-c", count)
	}
	writer, reader := server.as("writer:"+sharePassword), server.as("reader:"+sharePassword)
	run(server.as("writer:hunter2-wrong"), "job").exits(125).has("code=REMOTE_UNAVAILABLE").says("Authentication failed")
	run(server.as("hunter2-token"), "job").exits(125).has("code=REMOTE_UNAVAILABLE")
	run("http::"+server.as("writer:hunter2-wrong"), "job").exits(125).has("code=REMOTE_UNAVAILABLE")
	run(reader, "job").exits(125).has("code=REMOTE_REFUSED").says("read-only", "403")
	pncc("verify", "--clone", server.as("writer:hunter2-wrong")).exits(1).says("REMOTE_UNAVAILABLE")
	clone.ran(0)

	run(writer, "job").exits(0)
	pncc("verify", "--clone", reader, "--json").exits(0).has("sessions=1")
	// A login that may only read can replay and fetch.
	run(reader, "job").exits(0).has("replayed=true")
	pncc("sync", reader).exits(0).says("nothing to exchange with " + server.URL + "/origin.git")
	pncc("run", "--id", "local", "--", "true").exits(0)
	pncc("sync", reader).exits(1).says("REMOTE_REFUSED", "read-only")
	pncc("sync", writer).exits(0)

	// A server that closes every connection unanswered.
	away := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer away.Close()
	run(strings.Replace(away.URL, "://", "://writer:"+sharePassword+"@", 1), "later").exits(125).has("code=REMOTE_UNAVAILABLE").says("unable to access")
	clone.ran(1)

	stored := clone.git("cat-file", "--batch-all-objects", "--batch") + origin.git("cat-file", "--batch-all-objects", "--batch")
	if strings.Contains(stored, "hunter2") {
		t.Fatal("a password is in an object")
	}
	err := filepath.WalkDir(clone.root, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(append(data, path...), []byte("hunter2")) {
			t.Errorf("a password is in %s", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
