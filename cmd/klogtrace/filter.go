package main

import (
	"github.com/spf13/cobra"

	"github.com/klogtrace/klogtrace/internal/filter"
)

// registerFilters adds the flags that narrow what convert and report put out.
func registerFilters(command *cobra.Command, f *filter.Flags) {
	flags := command.Flags()
	flags.StringVar(&f.Since, "since", "", "keep what overlaps the time from `T` on: RFC 3339, or a clock time such as 14:05 on the log's own day")
	flags.StringVar(&f.Until, "until", "", "keep what overlaps the time up to `T`")
	flags.StringArrayVar(&f.Where, "where", nil, "keep the requests and records with the attribute `KEY=VALUE`; * matches any text; may be repeated")
}

// sayWhatPassed tells how much a filter kept, or why it kept nothing.
func (env *environment) sayWhatPassed(f *filter.Filter) {
	if !f.IsSet() {
		return
	}
	for _, line := range f.Outcome() {
		env.say(line)
	}
}
