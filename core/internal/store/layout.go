package store

import "path"

// The format versions that this build writes. It reads these and all earlier ones, and refuses later ones.
// A model has a version of its own, machine.ModelFormat.
const (
	// ResultFormat is the version of the JSON files.
	ResultFormat = 1
	// TableFormat is the version of the Parquet files.
	TableFormat = 1
	// CheckpointFormat is the version of checkpoints. Version 1 has its fits as plain JSON, and version 2 packs them.
	CheckpointFormat = 2
)

// The files and folders at the top of a result folder.
const (
	SummaryFile = "summary.json"
	TableFile   = "results.parquet"
	RunsDir     = "runs"

	// LedgerFile records what commands have spent, and LedgerDir has the same for workers.
	LedgerFile = "spent.jsonl"
	LedgerDir  = "spent"
	// SubmittedFile exists only while workers are running a sweep for the folder.
	SubmittedFile = "submitted.json"
	// UnfinishedDir takes the summary and report of a command that did not finish, if they would otherwise
	// replace finished results.
	UnfinishedDir = "unfinished"

	writtenFile = "written.json"
	lockFile    = ".lock"
)

// The files and folders of the report, which are also at the top.
const (
	PageFile     = "report.html"
	JUnitFile    = "junit.xml"
	MarkdownFile = "summary.md"
	FiguresDir   = "figures"
	TablesDir    = "tables"
)

// The files of one run's folder.
const (
	SpecFile        = "spec.yaml"
	TraceFile       = "trace.parquet"
	SupportFile     = "support.parquet"
	PredictionsFile = "predictions.parquet"
	ModelFile       = "model.json"
	ProvenanceFile  = "provenance.json"
	LogFile         = "log.jsonl"
	FiguresFile     = "figures.json"

	// PrivateFile has the texts of the user's own rows, which ModelFile leaves out.
	PrivateFile = "model.private.json"
	// CheckpointFile exists only while the run is unfinished.
	CheckpointFile = "checkpoint.zip"
	// RunFile is written last, so it marks a run as finished.
	RunFile = "result.json"
)

// RunDir returns the name of a run's folder, relative to the result folder.
func RunDir(id string) string { return path.Join(RunsDir, id) }
