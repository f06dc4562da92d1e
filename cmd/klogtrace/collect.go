package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/collect"
	"github.com/klogtrace/klogtrace/internal/collect/manifest"
	"github.com/klogtrace/klogtrace/internal/logtext"
)

type collectFlags struct {
	output, since       string
	kubeconfig, context string
	timeout             time.Duration
	local               bool
	root                string
}

func newCollectCommand(env *environment) *cobra.Command {
	var f collectFlags
	command := &cobra.Command{
		Use:   "collect -o FILE.tar.gz|DIR [flags]",
		Short: "Fetch the logs of a cluster's control plane, for report to read",
		Long: `Fetch the logs of a cluster's control plane into an archive or a folder that report reads.

It finds the cluster as kubectl does, and only reads. It goes on past what is refused or
does not answer, and ends by saying what it got, what it lacks, and which right would get it.`,
		Example: `  klogtrace collect -o logs.tar.gz --since 2h
  klogtrace report logs.tar.gz
  sudo klogtrace collect --local -o logs.tar.gz`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return collectLogs(command.Context(), env, &f) },
	}
	flags := command.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write to `PATH`: a new .tar.gz or .tgz, or a new or empty folder")
	flags.StringVar(&f.since, "since", "", "leave out files and logs that end before `T`: a duration such as 2h, or RFC 3339 (default: take all)")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "use this `FILE` (default: $KUBECONFIG, or ~/.kube/config)")
	flags.StringVar(&f.context, "context", "", "use the kubeconfig's context of this `NAME`")
	flags.DurationVar(&f.timeout, "timeout", 30*time.Second, "give up on a request that is silent for this long")
	flags.BoolVar(&f.local, "local", false, "take the files of this control-plane node, and ask no server")
	flags.StringVar(&f.root, "root", "/", "the `DIR` where the node's files are, such as /host in a debug pod")
	command.MarkFlagsMutuallyExclusive("local", "kubeconfig")
	command.MarkFlagsMutuallyExclusive("local", "context")
	return command
}

func collectLogs(ctx context.Context, env *environment, f *collectFlags) error {
	options := collect.Options{Output: f.output, Now: env.now(), Received: new(atomic.Int64), Progress: env.say}
	var err error
	if options.Since, err = parseCollectSince(f.since, options.Now); err != nil {
		return err
	}
	if f.timeout <= 0 {
		return errors.New("--timeout must be above 0")
	}
	if err = collect.CheckOutput(f.output); err != nil {
		return err
	}
	m, err := f.run(ctx, env, options)
	if managed, ok := errors.AsType[*collect.ManagedError](err); ok {
		env.say(managed.Error())
		fmt.Fprintln(env.stdout, strings.Join(managed.Steps, "\n"))
		return errReported
	}
	if err != nil {
		env.say(err.Error())
	} else {
		printCollected(env.stdout, m, f.output)
	}
	if err == nil && len(m.Got) > 0 && ctx.Err() == nil {
		return nil
	}
	if !f.local && (collect.Machine{Root: f.root}).IsControlPlane(ctx) && ctx.Err() == nil {
		env.say("this machine is a control-plane node, whose files need no API server. As root, run: " + f.localCommand())
	}
	return errReported
}

func (f *collectFlags) run(ctx context.Context, env *environment, options collect.Options) (*manifest.Manifest, error) {
	var source collect.Source = collect.Machine{Root: f.root}
	if !f.local {
		cluster, err := collect.NewCluster(f.kubeconfig, f.context, f.timeout)
		if err != nil {
			return nil, err
		}
		source = cluster
	}
	if isTerminal(env.stderr) {
		// The line of progress would wipe out the prompt of a credential plug-in, so it waits for the first log.
		var stop func()
		options.Progress = func(message string) {
			if env.say(message); stop == nil && options.Received.Load() > 0 {
				stop = showProgress(env.stderr, options.Received, 0)
			}
		}
		defer func() {
			if stop != nil {
				stop()
			}
		}()
	}
	return collect.Run(ctx, source, options)
}

func (f *collectFlags) localCommand() string {
	command := "klogtrace collect --local -o " + shellWord(f.output)
	if f.since != "" {
		command += " --since " + f.since
	}
	if f.root != "/" {
		command += " --root " + shellWord(f.root)
	}
	return command
}

// shellWord quotes a path for a command that the user may paste.
func shellWord(word string) string {
	if !strings.ContainsAny(word, " \t'\"$`&;|<>()*?[]#!{}") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func parseCollectSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	since, err := time.Parse(time.RFC3339, text)
	if age, ageErr := time.ParseDuration(text); ageErr == nil {
		since, err = now.Add(-age), nil
	}
	if err != nil || !since.Before(now) {
		return time.Time{}, fmt.Errorf("--since %s: give a duration such as 2h, or a time in the past such as 2025-03-10T14:05:00Z", text)
	}
	return since, nil
}

func printCollected(w io.Writer, m *manifest.Manifest, output string) {
	line := func(text string) { fmt.Fprintln(w, logtext.Printable(text)) } // Names and messages are a server's.
	switch {
	case len(m.Got) > 0:
		line("Got:")
	case len(m.Lacking) == 0 && !m.Since.IsZero():
		line("No log was written since " + m.Since.Format(time.RFC3339) + ", so there is no bundle.")
	default:
		line("Got no log, so there is no bundle.")
	}
	for _, text := range m.GotText() {
		line("  " + text)
	}
	if len(m.Lacking) > 0 {
		line("Lacking:")
	}
	for _, text := range m.LackingText() {
		line("  " + text)
	}
	if len(m.Got) > 0 {
		line("Next: klogtrace report " + shellWord(output))
	}
}
