package attr

import "github.com/klogtrace/klogtrace/internal/model"

// MeaningFacts holds what an entry tells of, but for its kind, method, request and block.
var MeaningFacts = factsOf(
	text(ProblemKind, func(m *model.Meaning) *string { return (*string)(&m.Problem.Kind) }),
	text(ProblemReason, func(m *model.Meaning) *string { return (*string)(&m.Problem.Reason) }),
	text(ProblemSubject, func(m *model.Meaning) *string { return &m.Subject }),
	text(WebhookName, func(m *model.Meaning) *string { return &m.Webhook }),
	text(WebhookOutcome, func(m *model.Meaning) *string { return (*string)(&m.Outcome) }),
	text(URL, func(m *model.Meaning) *string { return &m.URL }),
	text(LeaseOperation, func(m *model.Meaning) *string { return &m.LeaseOperation }),
	text(LeaseName, func(m *model.Meaning) *string { return &m.LeaseName }),
	text(LeaseWebhook, func(m *model.Meaning) *string { return &m.LeaseWebhook }),
	flag(LeaseFirstStart, func(m *model.Meaning) *bool { return &m.IsFirstStart }),
	text(Path, func(m *model.Meaning) *string { return &m.Path }),
	flag(TimeoutRepeat, func(m *model.Meaning) *bool { return &m.IsRepeat }),
	text(AggregatedAPI, func(m *model.Meaning) *string { return &m.AggregatedAPI }),
	flag(Restart, func(m *model.Meaning) *bool { return &m.IsRestart }),
	flag(ToldLate, func(m *model.Meaning) *bool { return &m.IsToldLate }),
	flag(FailedStart, func(m *model.Meaning) *bool { return &m.IsFailedStart }),
	text(ErrorType, func(m *model.Meaning) *string { return (*string)(&m.ErrorType) }),
	text(Source, func(m *model.Meaning) *string { return (*string)(&m.Source) }),
)
