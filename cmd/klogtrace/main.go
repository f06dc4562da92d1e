// Command klogtrace reads the saved logs of a control plane. It converts their slow
// requests and errors to OpenTelemetry, or reports what happened.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/version"
)

// The exit codes are part of the public contract.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
	exitFound  = 3
)

// environment is all that a run takes from outside, so that tests can supply it.
type environment struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	getenv         func(string) string
	now            func() time.Time
}

// failure is an error of the work. Any other error is one of usage.
type failure struct{ error }

// errReported is a failure whose reasons have been printed.
var errReported = failure{errors.New("failed")}

// errFound ends a run that found what --fail-on names.
var errFound = errors.New("found what --fail-on names")

// Most runs keep little, and would spend much of their time on collecting garbage. So the
// heap may grow by gcPercent between collections, but only up to softMemoryLimit.
const (
	gcPercent       = 400
	softMemoryLimit = 80 << 20
)

func main() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After a signal, what a pipe gave is still written. That can take long, so a second signal must be able to kill.
	context.AfterFunc(ctx, stop)
	exitIfStuckAfterSIGTERM()
	code := run(ctx, os.Args[1:], &environment{os.Stdin, watched(os.Stdout), watched(os.Stderr), os.Getenv, time.Now})
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, env *environment) int {
	root := &cobra.Command{
		Use:           "klogtrace",
		Short:         "Say from its logs why a Kubernetes control plane was slow or down, or convert them to OTLP",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name a command: collect, convert, explain, report or show")
		},
	}
	root.AddCommand(newCollectCommand(env), newConvertCommand(env), newExplainCommand(env), newReportCommand(env), newShowCommand(env))
	for _, command := range root.Commands() {
		registerCompletions(command)
	}
	root.SetArgs(args)
	root.SetOut(env.stdout)
	root.SetErr(env.stderr)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	if errors.Is(err, errFound) {
		return exitFound
	}
	if _, failed := errors.AsType[failure](err); !failed {
		env.say(fmt.Sprintf("%v (see '%s --help')", err, command.CommandPath()))
		return exitUsage
	}
	if ctx.Err() != nil {
		env.say("interrupted")
	} else if !errors.Is(err, errReported) {
		env.say(err.Error())
	}
	return exitFailed
}
