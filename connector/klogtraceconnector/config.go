package klogtraceconnector

import (
	"errors"
	"time"

	"github.com/klogtrace/klogtrace/internal/decode/stream"
)

// Config configures the connector.
type Config struct {
	// ForceFlushPeriod is how long an unfinished block waits for its next line.
	ForceFlushPeriod time.Duration `mapstructure:"force_flush_period"`
	// WaitForPipelines makes the sender wait while the pipelines refuse its batch. That
	// is for a receiver that does not send a refused batch again.
	WaitForPipelines bool `mapstructure:"wait_for_pipelines"`

	// Timezone is the servers' time zone. By default it is what the log shows, else UTC.
	Timezone string `mapstructure:"timezone"`
	// Year is the year of a source's first line. By default it is what the log
	// shows, else the latest possible.
	Year int `mapstructure:"year"`
	// MinSeverity is the level from which ordinary entries become log records.
	MinSeverity string `mapstructure:"min_severity"`
	// MinDuration is the least that an audit event or a request line must have
	// taken to become a span. By default it is 500 ms. Blocks always become spans.
	MinDuration *time.Duration `mapstructure:"min_duration"`
	// Resource holds resource attributes, which win over incoming and detected ones.
	Resource map[string]string `mapstructure:"resource"`

	// Keeps literals keyed, so that a new setting breaks nobody.
	_ struct{}
}

// Validate checks the configuration.
func (c *Config) Validate() error {
	_, err := c.decodingOptions()
	if c.ForceFlushPeriod <= 0 {
		err = errors.Join(err, errors.New("'force_flush_period' must be positive"))
	}
	return err
}

func (c *Config) decodingOptions() (stream.Options, error) {
	return stream.Settings{
		Timezone: c.Timezone, Year: c.Year, MinSeverity: c.MinSeverity, MinDuration: c.MinDuration, Resource: c.Resource,
	}.Options()
}
