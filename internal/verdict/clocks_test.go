package verdict

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/model"
)

func TestMoveTakesAlongWhatWasObservedLately(t *testing.T) {
	apiServer, etcd := &model.Server{Service: model.APIServer}, &model.Server{Service: model.Etcd}
	early, lately := model.Interval{Start: 10 * time.Second, End: 12 * time.Second}, model.Interval{Start: 60 * time.Second, End: 62 * time.Second}
	e := New()
	for _, during := range []model.Interval{early, lately} {
		e.Observe(&model.Trace{Server: etcd, Source: model.SourceStorage, Work: model.WorkSync, Items: []model.Item{{Interval: during}}})
		e.serverOf(apiServer).moments.mark(during, moment{isInDoubt: true})
	}
	e.Move(30*time.Second, func(*model.Server) time.Duration { return 8 * time.Second })

	for during, isSlow := range map[model.Interval]bool{early: true, lately: false, lately.Moved(8 * time.Second): true} {
		stall := &model.Stall{Interval: during}
		e.planeOf("").explainStall(stall)
		assert.Equal(t, isSlow, stall.Reason == model.ReasonDisk, during)
		assert.Equal(t, isSlow, isServerInDoubt(e.serverOf(apiServer), during), during)
	}
}
