// Package e2e holds the end-to-end tests. They build the langkern executable and use it as its users do, with
// every plugin in a process of its own.
//
// Only a test that needs the real executable and real plugin processes belongs here: one of a command's output
// and exit code, of a crash or a signal, or of several packages that must agree. Each such test starts several
// processes, so it is slow, and its failure does not point at a cause. A test of one package's Go API belongs
// beside that package.
//
// The files named harness_* hold what the tests share. Read harness_test.go first, and then
// harness_account_test.go. Each other file has the tests of one subject. A test that only runs commands and
// matches their output is best written as a script in testdata/script; see scripts_test.go.
//
// No test needs a network by default. A test is skipped unless what it needs is there:
//
//	LANGKERN_DATA          the folder of real data sets
//	LANGKERN_TEST_MODELS   set to use the default models, which are downloaded
//	LANGKERN_TEST_PYTHON   a Python that has the SDK
//	LANGKERN_TEST_SERVERS  a folder with the programs temporal and weed
//	LANGKERN_TEST_GGUF     a model for llama-server, which make verify writes
//	chromium on the path   for the tests of web pages
package e2e
