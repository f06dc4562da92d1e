// Package shared lets the instances of a component, one for each signal, do
// their work once. The collector's helper for this is internal to it.
package shared

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
)

// Registry holds the components by their configuration: the collector passes
// the same pointer for each signal. The zero value is ready.
type Registry[C component.Component] struct {
	mu       sync.Mutex
	byConfig map[component.Config]*Component[C]
}

// Component starts and stops what it wraps once, however often it is told to.
type Component[C component.Component] struct {
	Inner C

	startOnce, stopOnce sync.Once
	unregister          func()
}

// Get returns the component of a configuration, and creates it if there is none.
func (r *Registry[C]) Get(config component.Config, create func() (C, error)) (*Component[C], error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.byConfig[config]; c != nil {
		return c, nil
	}
	inner, err := create()
	if err != nil {
		return nil, err
	}
	if r.byConfig == nil {
		r.byConfig = map[component.Config]*Component[C]{}
	}
	r.byConfig[config] = &Component[C]{Inner: inner, unregister: func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.byConfig, config)
	}}
	return r.byConfig[config], nil
}

// Start starts the inner component at the first call.
func (c *Component[C]) Start(ctx context.Context, host component.Host) (err error) {
	c.startOnce.Do(func() { err = c.Inner.Start(ctx, host) })
	return err
}

// Shutdown stops the inner component at the first call.
func (c *Component[C]) Shutdown(ctx context.Context) (err error) {
	c.stopOnce.Do(func() {
		c.unregister()
		err = c.Inner.Shutdown(ctx)
	})
	return err
}
