package page

import "github.com/klogtrace/klogtrace/internal/model"

// causeLook is how a cause is drawn.
type causeLook struct {
	Name model.Cause `json:"name"`
	// Colour and DarkColour are for a light and a dark page. The commonest causes
	// have those of Okabe and Ito, which colour-blind readers can tell apart.
	Colour     string `json:"colour"`
	DarkColour string `json:"dark_colour"`
	// Shape is an SVG path of about 10 by 10 around the origin, so that colour is never the only sign.
	Shape string `json:"shape"`
}

// causeLooks is in the order of model.Causes.
var causeLooks = [len(model.Causes)]causeLook{
	{model.CauseStorage, "#0072b2", "#56b4e9", "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"},
	{model.CauseWebhook, "#c98700", "#e69f00", "M0-5.5 5.5 4.5H-5.5Z"},
	{model.CauseEncryption, "#b8588f", "#dd8fba", "M0-6 1.8-1.8 6 0 1.8 1.8 0 6-1.8 1.8-6 0-1.8-1.8Z"},
	{model.CauseRequestRead, "#3b9ad1", "#f0e442", "M0 5.5 5.5-4.5H-5.5Z"},
	{model.CauseResponseWrite, "#008a64", "#2fc49a", "M-4-4H4V4H-4Z"},
	{model.CauseProcessing, "#d55e00", "#f58a3c", "M-2-5H2V-2H5V2H2V5H-2V2H-5V-2H-2Z"},
	{model.CauseQueue, "#7b5cc7", "#b39ef0", "M-5-5H5V-1H-5ZM-5 1H5V5H-5Z"},
	{model.CauseAuthentication, "#8c5a2b", "#d1a374", "M-5.5 0 4.5-5.5V5.5Z"},
	{model.CauseAuthorization, "#6b7d00", "#b5c94c", "M5.5 0-4.5-5.5V5.5Z"},
	{model.CauseAggregatedAPI, "#00838f", "#4dd0e1", "M-2.7-4.8H2.7L5.5 0 2.7 4.8H-2.7L-5.5 0Z"},
	{model.CauseUnknown, "#737c89", "#939cab", "M0-5.5 5.5 0 0 5.5-5.5 0Z"},
}
