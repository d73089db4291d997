// Package dataset reads texts and labels from users' files, and from known data sets such as GLUE.
//
// [Table.Rows] reads a file a row at a time, in little memory. [Reader.Read] builds on it to load a spec's [Source]
// whole. Read table.go first, and then read.go.
//
// A file goes through these steps:
//
//  1. Open it (read.go). A known data set is found on disk or downloaded (known.go).
//  2. Decompress it, if it is gzip or bzip2 (decompress.go).
//  3. Decode its text into lines of UTF-8 (decode.go). Workbooks and Parquet files skip this step.
//  4. Split it into records, by its format (csv*.go, json*.go, lines.go, xlsx*.go, parquet*.go). The format comes from
//     the user, the file's name or its first bytes (table.go), and otherwise from its first lines (guess.go).
//  5. Find the header, which may be under a title or notes (header.go).
//  6. Pick the wanted columns (columns.go). Each record is now a [Row].
//  7. Map each row's label to one of the task's (labels.go).
//
// No step guesses silently. If a file could be read in two ways, the error names the option that decides. Whatever
// is left out or assumed is reported in [Table.Notes]. limits.go bounds the memory that a file can take.
//
// libsvm.go stands apart: it reads numeric vectors, and not texts.
package dataset
