package model

// Cause is what a request's time went to.
type Cause string

// The causes. Each has a row in Causes.
const (
	CauseStorage       Cause = "storage"
	CauseWebhook       Cause = "webhook"
	CauseEncryption    Cause = "encryption"
	CauseRequestRead   Cause = "request_read"
	CauseResponseWrite Cause = "response_write"
	CauseProcessing    Cause = "processing"
	CauseUnknown       Cause = "unknown"
)

// CauseInfo is all that is said and shown of a cause.
type CauseInfo struct {
	Name Cause `json:"name"`
	// Sentence completes "3 slow requests ...", and Advice says what to do about it.
	Sentence string `json:"sentence"`
	Advice   string `json:"advice"`
	// Colour and DarkColour are for a light and a dark page. They follow the set
	// of Okabe and Ito, which colour-blind readers can tell apart.
	Colour     string `json:"colour"`
	DarkColour string `json:"dark_colour"`
	// Shape is an SVG path of about 10 by 10 around the origin, so that colour is never the only sign.
	Shape string `json:"shape"`
}

// CheckStorage is where to look when storage was slow and no log says why.
const CheckStorage = "etcd's log and metrics for that time (WAL fsync, backend commit, leader changes), and the CPU and network of both hosts."

// Causes is the one table of causes. CauseUnknown is its last row.
var Causes = [...]CauseInfo{
	{
		Name: CauseStorage, Sentence: "waited on storage",
		Advice: "A list can be slow for its size alone. For other requests, check " + CheckStorage,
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
		Name: CauseUnknown, Sentence: "did not show where the time went",
		Advice: "Check the server's CPU for that time. At -v=4 a block prints every step.",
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
