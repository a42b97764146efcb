// Package e2e tests the built binary against real Git.
//
// Most behaviour is a transcript under testdata/script, run by testscript.
// What needs processes, races or forged objects is Go, on the world of
// world_test.go. Slow sweeps have the build tag "sweep".
//
// PNCC_TEST_OBJECT_FORMAT=sha256 and PNCC_TEST_REF_FORMAT=reftable change the
// format of every repository that the tests make.
package e2e
