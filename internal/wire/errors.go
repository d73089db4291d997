package wire

// This file carries errors between processes. A [contract.OptionError] and a [contract.TransientError] travel as
// details of a gRPC status, so that they have the same type on the other side.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"

	"github.com/langkern/langkern/internal/contract"
	"github.com/langkern/langkern/internal/pb"
)

// recoverAndEncode is deferred by the server for every call. It turns a panic into an error, so that the process
// lives on, and then encodes the call's error.
func recoverAndEncode(err *error) {
	if r := recover(); r != nil {
		fmt.Fprintf(os.Stderr, "panic: %v\n%s", r, debug.Stack())
		*err = status.Errorf(codes.Internal, "panic: %v", r)
	}
	*err = encodeError(*err)
}

// encodeError returns the error for the server to send.
func encodeError(err error) error {
	var encoded *status.Status
	var detail protoadapt.MessageV1
	if invalid, ok := errors.AsType[*contract.OptionError](err); ok {
		encoded = status.New(codes.InvalidArgument, validUTF8(invalid.Error()))
		detail = &pb.OptionError{Option: invalid.Option, Message: validUTF8(invalid.Message)}
	} else if transient, ok := errors.AsType[*contract.TransientError](err); ok {
		encoded = status.New(codes.Aborted, validUTF8(err.Error()))
		detail = &pb.Transient{AfterMs: transient.After.Milliseconds()}
	} else {
		return err
	}

	encoded, detailErr := encoded.WithDetails(detail)
	if detailErr != nil {
		return err
	}
	return encoded.Err()
}

// decodeError turns the error of a call back into what the server meant by it. The message begins with prefix,
// unless the error blames an option.
func decodeError(ctx context.Context, prefix string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	received := status.Convert(err)
	for _, detail := range received.Details() {
		switch detail := detail.(type) {
		case *pb.OptionError:
			return &contract.OptionError{Option: detail.GetOption(), Message: detail.GetMessage()}
		case *pb.Transient:
			return &contract.TransientError{
				Message: prefix + ": " + received.Message(),
				After:   time.Duration(detail.GetAfterMs()) * time.Millisecond,
			}
		}
	}
	return fmt.Errorf("%s: %w", prefix, remoteError{received})
}

// remoteError prints as the other side's message alone, and keeps its gRPC status for callers that need the code.
type remoteError struct{ status *status.Status }

func (e remoteError) Error() string { return e.status.Message() }

func (e remoteError) GRPCStatus() *status.Status { return e.status }
