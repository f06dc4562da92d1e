package attr

import "github.com/klogtrace/klogtrace/internal/model"

// Attribute names of what shows only in all requests together.
const (
	PauseStarved     = "apiserver.pause.starved"
	ClientRequests   = "apiserver.heavy_client.requests"
	ClientWholeLists = "apiserver.heavy_client.whole_lists"
	ClientWrites     = "apiserver.heavy_client.writes"
	ClientBystanders = "apiserver.heavy_client.bystanders"
	ClientThrottled  = "apiserver.heavy_client.throttled"
	ClientShare      = "apiserver.heavy_client.share"
	ClientFinal      = "apiserver.heavy_client.final"
	RefusalsCount    = "apiserver.refusals.count"
	RefusalsClient   = "apiserver.refusals.client"
	RefusalsOfMost   = "apiserver.refusals.of_most"
	RefusalsFirst    = "apiserver.refusals.first"
)

// The facts of each, beside its server and its time.
var (
	PauseFacts = factsOf(flag(PauseStarved, func(p *model.Pause) *bool { return &p.IsStarved }))

	HeavyClientFacts = factsOf(
		text(User, func(c *model.HeavyClient) *string { return &c.User }),
		text(UserAgentName, func(c *model.HeavyClient) *string { return &c.Program }),
		count(ClientRequests, func(c *model.HeavyClient) *int { return &c.Requests }),
		count(ClientWholeLists, func(c *model.HeavyClient) *int { return &c.WholeLists }),
		count(ClientWrites, func(c *model.HeavyClient) *int { return &c.Writes }),
		count(ClientBystanders, func(c *model.HeavyClient) *int { return &c.Bystanders }),
		count(ClientThrottled, func(c *model.HeavyClient) *int { return &c.Throttled }),
		number(ClientShare, func(c *model.HeavyClient) *float64 { return &c.Share }),
		flag(ClientFinal, func(c *model.HeavyClient) *bool { return &c.IsOver }),
	)

	RefusalsFacts = factsOf(
		count(RefusalsCount, func(r *model.Refusals) *int { return &r.Count }),
		text(RefusalsClient, func(r *model.Refusals) *string { return &r.Client }),
	)
)
