// Package cluster runs one sweep on many machines, with Temporal as its scheduler. docs/cluster.md is its manual.
//
// Temporal has two kinds of function. A workflow decides what happens next, and survives crashes because the server
// records its history. An activity does the real work on some worker, and is tried again if that worker is lost.
//
// This is the life of a sweep:
//
//  1. The client writes the sweep's specs and data to the result folder, which every worker can reach, with a manifest
//     that lists them. It then starts the sweep workflow (submit.go, manifest.go).
//  2. That workflow has a worker check that it can read the manifest. It then starts a child workflow for each batch of
//     100 runs, and each batch schedules one activity for each run (workflow.go).
//  3. A worker takes a run, and does it in a folder of its own. It copies checkpoints and results to a draft in the
//     result folder. If the worker is lost, another attempt resumes from the last checkpoint (attempt.go, draft.go).
//  4. The server accepts the outcome of just one attempt, and a short activity moves its draft into place (record.go).
//  5. When all the batches have ended, a worker drafts the summary and the report, which are moved into place in the
//     same way (publish.go). This also happens if the sweep was cancelled, or halted by a budget or by --fail-fast.
//
// Meanwhile the client only polls the server for progress, so it may leave and come back (watch.go).
//
// Specs, data and results travel through the result folder. A workflow's history holds only that folder's address,
// checksums, numbers and error messages (payloads.go). Read workflow.go first.
package cluster
