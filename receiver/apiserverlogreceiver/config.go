package apiserverlogreceiver

import (
	"errors"
	"fmt"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/matcher"
	"go.opentelemetry.io/collector/component"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
)

// Config configures the receiver. It has its own keys for what it passes on to
// stanza's file consumer, whose configuration is not stable.
type Config struct {
	// Include lists glob patterns of the files to read. They should match a log's
	// rotated names too.
	Include []string `mapstructure:"include"`
	// Exclude lists glob patterns of files to leave out.
	Exclude []string `mapstructure:"exclude"`
	// StartAt is "beginning" or "end". It applies to the files that exist at the
	// first start with a storage, or at any start without one.
	StartAt string `mapstructure:"start_at"`
	// PollInterval is how often the files are looked at.
	PollInterval time.Duration `mapstructure:"poll_interval"`
	// ForceFlushPeriod is how long an unfinished block or line waits for its rest.
	ForceFlushPeriod time.Duration `mapstructure:"force_flush_period"`
	// Encoding is the files' character encoding.
	Encoding string `mapstructure:"encoding"`
	// Storage is the extension that keeps the checkpoints.
	Storage *component.ID `mapstructure:"storage"`

	// Timezone is the server's time zone. By default it is what the log shows, else UTC.
	Timezone string `mapstructure:"timezone"`
	// Year is the year of a file's first line. By default it is what the log
	// shows, else the latest possible.
	Year int `mapstructure:"year"`
	// MinSeverity is the level from which ordinary entries become log records.
	MinSeverity string `mapstructure:"min_severity"`
	// MinDuration is the least that an audit event or a request line must have
	// taken to become a span. By default it is 500 ms. Blocks always become spans.
	MinDuration *time.Duration `mapstructure:"min_duration"`
	// Resource holds resource attributes, which win over the detected ones.
	Resource map[string]string `mapstructure:"resource"`

	// Keeps literals keyed, so that a new setting breaks nobody.
	_ struct{}
}

// Validate checks the configuration.
func (c *Config) Validate() error {
	var errs []error
	if len(c.Include) == 0 {
		errs = append(errs, errors.New("'include' must list at least one pattern"))
	} else if _, err := c.matcher(); err != nil {
		errs = append(errs, fmt.Errorf("'include' and 'exclude' must be glob patterns: %w", err))
	}
	if c.StartAt != "beginning" && c.StartAt != "end" {
		errs = append(errs, fmt.Errorf("'start_at' must be beginning or end, not %q", c.StartAt))
	}
	if c.PollInterval <= 0 {
		errs = append(errs, errors.New("'poll_interval' must be positive"))
	}
	if c.ForceFlushPeriod <= 0 {
		errs = append(errs, errors.New("'force_flush_period' must be positive, or a last line without a new line would never be read"))
	}
	if _, err := lookUpEncoding(c.Encoding); err != nil {
		errs = append(errs, fmt.Errorf("'encoding' must be an encoding such as utf-8 or utf-16le, not %q", c.Encoding))
	}
	_, err := c.decodingOptions()
	return errors.Join(append(errs, err)...)
}

func (c *Config) matcher() (*matcher.Matcher, error) {
	return matcher.New(matcher.Criteria{Include: c.Include, Exclude: c.Exclude})
}

// match lists the files to read.
func (c *Config) match() ([]string, error) {
	m, err := c.matcher()
	if err != nil {
		return nil, err
	}
	return m.MatchFiles()
}

func (c *Config) decodingOptions() (stream.Options, error) {
	return stream.Settings{
		Timezone: c.Timezone, Year: c.Year, MinSeverity: c.MinSeverity, MinDuration: c.MinDuration, Resource: c.Resource,
	}.Options()
}
