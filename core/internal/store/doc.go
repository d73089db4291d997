// Package store owns every file of a result folder: its name, its content, its format version, and the rules for
// replacing it. docs/results-format.md describes the same files for users.
//
// Read folder.go first. A [Folder] is on a disk or in a bucket, and every read and write goes through it.
// The exception is [ReadModel], which takes the path of a file on the disk.
//
// These are the files, each with the Go file that owns it:
//
//	summary.json               summary.go, with run.go, diagnostics.go and conclusions.go for its entries
//	results.parquet            results.go
//	spent.jsonl, spent/        ledger.go
//	written.json               written.go
//	report.html, junit.xml,    target.go decides where they go, and a [Report] supplies their content
//	summary.md, figures/,
//	tables/, unfinished/
//	runs/ID/
//	    result.json            finished.go
//	    trace.parquet          trace.go
//	    support.parquet        support.go
//	    predictions.parquet    predictions.go
//	    model.json,            model.go reads and writes them, and package machine defines their content
//	    model.private.json
//	    figures.json           figures.go
//	    provenance.json        provenance.go
//	    checkpoint.zip         checkpoint.go; package chain defines the snapshot in it
//	    spec.yaml, log.jsonl   the runner supplies their content
//
// Package cluster adds a few files for its workers, such as submitted.json.
//
// layout.go has the names and the format versions, and json.go and parquet.go have the two encodings. writable.go
// checks that a command would destroy no other work, and transfer.go moves runs between folders.
package store
