package model

// Cause is what a request's time went to.
type Cause string

// The causes. Each has a row in Causes.
const (
	CauseStorage        Cause = "storage"
	CauseWebhook        Cause = "webhook"
	CauseEncryption     Cause = "encryption"
	CauseRequestRead    Cause = "request_read"
	CauseResponseWrite  Cause = "response_write"
	CauseProcessing     Cause = "processing"
	CauseQueue          Cause = "queue"
	CauseAuthentication Cause = "authentication"
	CauseAuthorization  Cause = "authorization"
	CauseAggregatedAPI  Cause = "aggregated_api"
	CauseUnknown        Cause = "unknown"
)

// CauseInfo is all that is said and shown of a cause.
type CauseInfo struct {
	Name Cause `json:"name"`
	// Sentence completes "3 slow requests ...", and Advice says what to do about it.
	Sentence string `json:"sentence"`
	Advice   string `json:"advice"`
	// Colour and DarkColour are for a light and a dark page. The commonest causes
	// have those of Okabe and Ito, which colour-blind readers can tell apart.
	Colour     string `json:"colour"`
	DarkColour string `json:"dark_colour"`
	// Shape is an SVG path of about 10 by 10 around the origin, so that colour is never the only sign.
	Shape string `json:"shape"`
}

// Causes is the one table of causes. CauseUnknown is its last row.
var Causes = [...]CauseInfo{
	{
		Name: CauseStorage, Sentence: "waited on storage",
		Advice: "A list can be slow for its size alone. For other requests, check etcd's log and metrics for that time, and the CPU and network of both hosts.",
		Colour: "#0072b2", DarkColour: "#56b4e9", Shape: "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
	},
	{
		Name: CauseWebhook, Sentence: "waited on webhooks",
		Advice: "Check the load on the webhook's pods, and whether its rules match too much.",
		Colour: "#c98700", DarkColour: "#e69f00", Shape: "M0-5.5 5.5 4.5H-5.5Z",
	},
	{
		Name: CauseEncryption, Sentence: "waited on encryption at rest",
		Advice: "Check the KMS plugin and the key service behind it.",
		Colour: "#b8588f", DarkColour: "#dd8fba", Shape: "M0-6 1.8-1.8 6 0 1.8 1.8 0 6-1.8 1.8-6 0-1.8-1.8Z",
	},
	{
		Name: CauseRequestRead, Sentence: "took long to arrive",
		Advice: "Check the size of these requests, and the client's network.",
		Colour: "#3b9ad1", DarkColour: "#f0e442", Shape: "M0 5.5 5.5-4.5H-5.5Z",
	},
	{
		Name: CauseResponseWrite, Sentence: "took long to send the response",
		Advice: "Check for large lists without a limit, and for clients that read slowly.",
		Colour: "#008a64", DarkColour: "#2fc49a", Shape: "M-4-4H4V4H-4Z",
	},
	{
		Name: CauseProcessing, Sentence: "spent the time inside the server",
		Advice: "Check the server's CPU, and the size of the objects.",
		Colour: "#d55e00", DarkColour: "#f58a3c", Shape: "M-2-5H2V-2H5V2H2V5H-2V2H-5V-2H-2Z",
	},
	{
		Name: CauseQueue, Sentence: "waited in a queue of API Priority and Fairness",
		Advice: "Check which clients filled the priority level, and whether slow storage kept its seats taken.",
		Colour: "#7b5cc7", DarkColour: "#b39ef0", Shape: "M-5-5H5V-1H-5ZM-5 1H5V5H-5Z",
	},
	{
		Name: CauseAuthentication, Sentence: "waited on authentication",
		Advice: "Check the token webhook or the OIDC provider, and the network path to it.",
		Colour: "#8c5a2b", DarkColour: "#d1a374", Shape: "M-5.5 0 4.5-5.5V5.5Z",
	},
	{
		Name: CauseAuthorization, Sentence: "waited on authorization",
		Advice: "Check the authorization webhook, and how long its answers are cached.",
		Colour: "#6b7d00", DarkColour: "#b5c94c", Shape: "M5.5 0-4.5-5.5V5.5Z",
	},
	{
		Name: CauseAggregatedAPI, Sentence: "waited on an aggregated API",
		Advice: "Check the pods behind that APIService, and the network path from the control plane.",
		Colour: "#00838f", DarkColour: "#4dd0e1", Shape: "M-2.7-4.8H2.7L5.5 0 2.7 4.8H-2.7L-5.5 0Z",
	},
	{
		Name: CauseUnknown, Sentence: "did not show where the time went",
		Advice: "Check the server's CPU for that time. At -v=3 it logs the time in its queues and in authentication, and at -v=4 a block prints every step.",
		Colour: "#737c89", DarkColour: "#939cab", Shape: "M0-5.5 5.5 0 0 5.5-5.5 0Z",
	},
}

// Info returns the cause's row, or that of CauseUnknown if it has none.
func (c Cause) Info() *CauseInfo {
	for i := range Causes {
		if Causes[i].Name == c {
			return &Causes[i]
		}
	}
	return &Causes[len(Causes)-1]
}
