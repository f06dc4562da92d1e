package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/filter"
)

// flagValues holds what the shell offers for a flag. An empty list keeps it from offering files.
var flagValues = map[string][]string{
	"by":           wayNames(),
	"fail-on":      {"warning", "critical"},
	"min-severity": {"info", "warning", "error", "fatal"},
	"signal":       {"all", "traces", "logs"},
	"protocol":     {"grpc", "http/protobuf", "http/json"},
	"timezone":     {"UTC", "Local"},
	"top":          {"5", "10", "20"},

	"since": nil, "until": nil, "year": nil, "min-duration": nil, "resource": nil, "endpoint": nil, "header": nil, "retry-for": nil,
}

// registerCompletions offers values for those of the flags that a command has.
func registerCompletions(command *cobra.Command) {
	// Registering fails only for a flag that the command lacks.
	for name, values := range flagValues {
		_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	_ = command.RegisterFlagCompletionFunc("where", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		if strings.Contains(typed, "=") {
			return filter.Complete(typed), cobra.ShellCompDirectiveNoFileComp
		}
		return filter.Complete(typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	})
}
