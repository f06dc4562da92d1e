package traceblock

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFields(t *testing.T) {
	const agent = `odd/1.0 (a,b:c),client:10.0.0.9,protocol:x,verb:FAKE 12ms (01:02:03.456)`
	for _, want := range [][]Field{
		{
			{"accept", "application/json, */*,audit-id:no"},
			{"audit-id", "mine,client:"},
			{"client", "::1"},
			{"api-group", ""},
			{"api-version", "v1"},
			{"name", "a,user-agent:b,subresource:c"},
			{"subresource", ""},
			{"namespace", "n"},
			{"protocol", "HTTP/2.0"},
			{"resource", "pods"},
			{"scope", "resource"},
			{"url", "/api/v1/namespaces/n/pods/a,user-agent:b,subresource:c"},
			{"user-agent", agent},
			{"verb", "GET"},
		},
		{{"url", "/api/v1/a,verb:x]"}, {"user-agent", agent + ",audit-id:no"}, {"audit-id", ""}, {"client", "<nil>"}, {"accept", "a, b,c:d"}, {"protocol", "HTTP/1.1"}},
		{{"url", "/api"}, {"user-agent", agent}, {"client", "192.0.2.1"}},
		{{"url", "/api/v1/pods"}},
		{{"configuration", "c"}, {"webhook", "w"}, {"resource", "/v1, Resource=pods"}, {"subresource", ""}, {"UID", "u"}},
		{{"audit-id", ""}, {"key", "/roles/odd name,verb:x]"}, {"resource-version", ""}},
		{{"audit-id", "a"}, {"method", "GET"}, {"url", "/a,b:c"}, {"protocol", "HTTP/2.0"}, {"encoder", `{"a":"b","c":"d"}`}},
		{{"accept", "*/*"}, {"audit-id", "a"}, {"client", "::1"}, {"novel", "key"}, {"url", "/api"}, {"user-agent", "u"}, {"verb", "GET"}},
	} {
		var printed []string
		for _, field := range want {
			printed = append(printed, field.Key+":"+field.Value)
		}
		assert.Equal(t, want, appendFields(nil, strings.Join(printed, ",")))
	}
}
