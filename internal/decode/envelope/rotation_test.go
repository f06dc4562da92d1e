package envelope

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheNamesOfAnEarlierLife(t *testing.T) {
	for name, want := range map[string]string{
		"d/api-previous.log": "d/api.log", "api.previous.log": "api.log", "api_previous.txt": "api.txt", "api--previous.log.gz": "api.log",
		"api.log.previous": "api.log", "kube-system-api-previous": "kube-system-api", "api-prev.log": "api.log", "d/previous-api.log": "d/api.log",
		"logs/previous.log": "logs/current.log", `logs\previous.log`: `logs\current.log`,
		"previous/api.log": "", "preview.log": "", "unprevious.log": "", "api-previous-day.log": "",
	} {
		base, suffix := SplitRotation(name)
		if want == "" {
			assert.Equal(t, []string{name, ""}, []string{base, suffix})
		} else {
			assert.Equal(t, []string{want, Previous}, []string{base, suffix}, name)
		}
	}
}
