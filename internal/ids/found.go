package ids

import (
	"strconv"

	"github.com/klogtrace/klogtrace/internal/model"
)

// OfTraffic returns the IDs of one report of a pause, a heavy client or a run of
// refusals. The reports of one that grows have the same trace ID.
func OfTraffic(server *model.Server, name string, during model.Interval, isFinal bool) model.Ref {
	identity := server.Instance + "\x00" + server.Service + "\x00" + server.Cluster + "\x00" + name + "\x00" + during.Start.String()
	return model.Ref{Span: SpansOf(identity + "\x00" + during.End.String() + strconv.FormatBool(isFinal)).At(0), Trace: Hash("trace\x00" + identity)}
}

// InIncident returns the IDs of the span that stands for an incident, in its own trace or in that of a cause.
func InIncident(trace, incident model.TraceID) model.Ref {
	return model.Ref{Span: SpansOf(trace.String() + incident.String()).At(0), Trace: trace}
}
