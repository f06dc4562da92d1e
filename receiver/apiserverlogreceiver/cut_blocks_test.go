package apiserverlogreceiver

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func TestABlockThatARotationCutsComesWhole(t *testing.T) {
	log := cri(blocks(1, 3))
	lines := strings.SplitAfter(log, "\n")
	for name, rotate := range map[string]func(f *fixture, older, newer string){
		"while it is read": func(f *fixture, older, newer string) {
			f.write(podLog, older)
			f.start()
			f.after(time.Second / 2)
			f.rotate(1)
			f.write(podLog, newer)
		},
		"with a restart before the flush": func(f *fixture, older, newer string) {
			f.write(podLog+".20260310-000001", older)
			f.write(podLog, newer)
			f.start()
			restart(f, 0)
		},
		"both rotated, one compressed": func(f *fixture, older, newer string) {
			f.write(podLog+".20260310-000001.gz", string(logtest.Gzip(f.t, []byte(older))))
			f.write(podLog+".20260310-000002", newer)
			f.start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			for cut := 1; cut < len(lines)-1; cut++ {
				synctest.Test(t, func(t *testing.T) {
					f := newFixture(t)
					rotate(f, strings.Join(lines[:cut], ""), strings.Join(lines[cut:], ""))
					logtest.RequireSameContent(t, logtest.Decode(t, log), f.after(2*settled))
				})
			}
		})
	}
}

func TestALargeBlockThatARotationCutsComesWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, log := newFixture(t), cri(blocks(2, 1)+largeBlock(4))
		lines := strings.SplitAfter(log, "\n")
		f.write(podLog+".20260310-000001", strings.Join(lines[:len(lines)-3], ""))
		f.write(podLog, strings.Join(lines[len(lines)-3:], ""))
		f.start()
		logtest.RequireSameContent(t, logtest.Decode(t, log), f.after(2*settled))
	})
}
