package verdict

import (
	"math"
	"unique"

	"github.com/klogtrace/klogtrace/internal/model"
)

// keptVerdict is a Verdict in a third of its room. Many are kept, and few are asked for again.
type keptVerdict struct {
	words unique.Handle[verdictWords]
	// calls is nil if there are none.
	calls       *[]model.Ref
	thousandths uint16
	isSecondary bool
}

type verdictWords struct {
	cause  model.Cause
	detail string
}

func keep(v model.Verdict) keptVerdict {
	kept := keptVerdict{words: unique.Make(verdictWords{v.Cause, v.Detail}), thousandths: uint16(math.Round(1000 * v.Share)), isSecondary: v.IsSecondary}
	if v.Calls != nil {
		kept.calls = new(v.Calls)
	}
	return kept
}

// verdict returns one that does not keep the text of any batch alive.
func (k keptVerdict) verdict() model.Verdict {
	words := k.words.Value()
	v := model.Verdict{Cause: words.cause, Detail: words.detail, Share: float64(k.thousandths) / 1000, IsSecondary: k.isSecondary}
	if k.calls != nil {
		v.Calls = *k.calls
	}
	return v
}
