package stream

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // Collector images often have no zone database.

	"github.com/klogtrace/klogtrace/internal/model"
)

// DefaultMinSeverity is the default of the min_severity setting.
const DefaultMinSeverity = "error"

// DefaultMinDuration is the default of the min_duration setting.
const DefaultMinDuration = model.SlowRequest

// Settings are the decoding settings, as users write them.
type Settings struct {
	Timezone    string
	Year        int
	MinSeverity string
	// MinDuration is nil for the default, since 0 asks for every request.
	MinDuration *time.Duration
	Resource    map[string]string
}

// SettingError says which setting is wrong, so that a front end can name its own spelling of it.
type SettingError struct {
	Key     string
	Problem string
}

func (e *SettingError) Error() string { return fmt.Sprintf("'%s' %s", e.Key, e.Problem) }

// Options control a Decoder.
type Options struct {
	// Zone is the server's time zone, or nil to find it out.
	Zone *time.Location
	// Year is the year of the first line, or 0 to find it out.
	Year        int
	MinSeverity model.Severity
	// MinDuration is the least that an audit event or a request line must have taken to give a trace.
	MinDuration time.Duration
	// Resource wins over what is detected, and over Incoming.
	Resource map[string]string
	// Incoming holds the resource attributes that came with the log, as plain Go values.
	Incoming map[string]any

	// CountRequests fills Batch.Served.
	CountRequests bool
	// DescribeRequests also gives each of those its Trace, which is slow.
	DescribeRequests bool

	// Now is the clock.
	Now func() time.Time
}

// Options checks the settings. Each error that it joins is a *SettingError.
func (s Settings) Options() (Options, error) {
	o := Options{Year: s.Year, MinSeverity: model.Error, MinDuration: DefaultMinDuration, Resource: s.Resource, Now: time.Now}
	var problems []error
	wrong := func(key, format string, args ...any) {
		problems = append(problems, &SettingError{key, fmt.Sprintf(format, args...)})
	}
	if s.Timezone != "" {
		var err error
		if o.Zone, err = loadZone(s.Timezone); err != nil {
			wrong("timezone", "must be a time zone such as Europe/Berlin, UTC or +05:30, not %q", s.Timezone)
		}
	}
	if s.Year != 0 && (s.Year < 1970 || s.Year > 2200) {
		wrong("year", "must be between 1970 and 2200, not %d", s.Year)
	}
	if s.MinSeverity != "" {
		if o.MinSeverity = model.ParseSeverity(s.MinSeverity); o.MinSeverity == 0 {
			wrong("min_severity", "must be info, warning, error or fatal, not %q", s.MinSeverity)
		}
	}
	if s.MinDuration != nil {
		o.MinDuration = *s.MinDuration
	}
	if o.MinDuration < 0 {
		wrong("min_duration", "must not be negative, as %s is", o.MinDuration)
	}
	if _, empty := s.Resource[""]; empty {
		wrong("resource", "must not have an empty key")
	}
	return o, errors.Join(problems...)
}

func loadZone(name string) (*time.Location, error) {
	if fixed, err := time.Parse("-07:00", name); err == nil {
		_, offset := fixed.Zone()
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}
