package otlp_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/klogtrace/klogtrace/internal/attr"
	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/otlp"
)

// filled gives every field a value of its own, so that a new field fails the test until it has an attribute.
func filled[T any]() (value T) {
	fields := reflect.ValueOf(&value).Elem()
	for i := range fields.NumField() {
		switch field := fields.Field(i); field.Interface().(type) {
		case *model.Server:
			field.Set(reflect.ValueOf(&model.Server{Service: model.APIServer, Cluster: "prod"}))
		case model.Interval:
			field.Set(reflect.ValueOf(model.Interval{Start: time.Hour + 1, End: 2*time.Hour + 1}))
		case string:
			field.SetString(fmt.Sprint("text", i))
		case bool:
			field.SetBool(true)
		case float64:
			field.SetFloat(float64(i) / 10)
		default:
			field.SetInt(int64(i + 1))
		}
	}
	return value
}

func TestAllOfTrafficIsReadBack(t *testing.T) {
	pauses, clients := model.Traffic{Pauses: []model.Pause{filled[model.Pause]()}}, model.Traffic{HeavyClients: []model.HeavyClient{filled[model.HeavyClient]()}}
	for _, want := range []model.Traffic{pauses, clients} {
		spans := otlp.TrafficBatches(&want)[0].Write()
		assert.Equal(t, want, otlp.ReadTraffic(spans))
		assert.Empty(t, new(otlp.Reader).Read(spans))
	}
	runs := []model.Refusals{filled[model.Refusals](), filled[model.Refusals]()}
	runs[1].Client = ""
	records := otlp.RefusalBatches(runs, time.Time{})[0].Write()
	assert.Equal(t, runs, otlp.ReadRefusals(records))
	assert.Empty(t, new(otlp.Reader).ReadEvents(records))

	records.ResourceLogs().At(0).ScopeLogs().At(0).LogRecords().At(0).Attributes().Remove(attr.RefusalsClient)
	assert.NotEmpty(t, otlp.ReadRefusals(records)[0].Client, "it is still about one client")
}
