package apiserverlogreceiver

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestEtcdsLog(t *testing.T) {
	for _, run := range []string{"v1.25-short", "v1.34-default"} {
		log := logtest.Read(t, "incidents/"+run+"/logs/etcd-2.log.gz")
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.write("a.log", string(log))
			f.start()
			got := f.after(settled)
			logtest.RequireSameContent(t, logtest.Decode(t, log), got)
			assert.Equal(t, "etcd", got.Named("etcd fdatasync")[0].Resource["service.name"])
		})
	}
}
