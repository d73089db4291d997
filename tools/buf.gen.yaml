version: v2
inputs:
  - directory: ../core/plugin/proto
plugins:
  # From the main module, so that the generated code matches the runtime it links against.
  - local: [go, -C, .., run, google.golang.org/protobuf/cmd/protoc-gen-go]
    out: ..
    opt: module=github.com/langkern/langkern
  - local: [go, tool, protoc-gen-go-grpc]
    out: ..
    opt: module=github.com/langkern/langkern
