package otlp

import (
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/klogtrace/klogtrace/internal/model"
)

// forest links the spans of one scope to their children. All its numbers are
// indexes into those spans.
type forest struct {
	nodes []node
	roots []int
	// path holds the latest span and its ancestors.
	path   []int
	places []place
}

type node struct {
	id                                 pcommon.SpanID
	firstChild, lastChild, nextSibling int
}

const none = -1

// build is quick for spans in the order in which Write leaves them, where a
// span's parent is the one before it or an ancestor of that.
func (f *forest) build(spans ptrace.SpanSlice) {
	f.nodes, f.roots, f.path = f.nodes[:0], f.roots[:0], f.path[:0]
	var outOfOrder []int
	for i, span := range spans.All() {
		f.nodes = append(f.nodes, node{span.SpanID(), none, none, none})
		parent := span.ParentSpanID()
		for len(f.path) > 0 && f.nodes[f.path[len(f.path)-1]].id != parent {
			f.path = f.path[:len(f.path)-1]
		}
		switch {
		case parent.IsEmpty():
			f.roots = append(f.roots, i)
		case len(f.path) > 0:
			f.addChild(f.path[len(f.path)-1], i)
		default:
			outOfOrder = append(outOfOrder, i)
		}
		f.path = append(f.path, i)
	}
	if len(outOfOrder) == 0 {
		return
	}
	byID := make(map[pcommon.SpanID]int, len(f.nodes))
	for i := range f.nodes {
		byID[f.nodes[i].id] = i
	}
	for _, i := range outOfOrder {
		if parent, found := byID[spans.At(i).ParentSpanID()]; found {
			f.addChild(parent, i)
		}
	}
}

func (f *forest) addChild(parent, child int) {
	if last := f.nodes[parent].lastChild; last == none {
		f.nodes[parent].firstChild = child
	} else {
		f.nodes[last].nextSibling = child
	}
	f.nodes[parent].lastChild = child
}

// place is a span of one tree. parent counts within that tree, as in model.Item.
type place struct{ span, parent int }

// below lists a root and the spans below it, each parent before its children.
// The list is valid until the next call.
func (f *forest) below(root int) []place {
	f.places = f.places[:0]
	f.visit(place{root, none}, 0)
	return f.places
}

func (f *forest) visit(at place, depth int) {
	self := len(f.places)
	f.places = append(f.places, at)
	if depth > model.MaxDepth {
		return
	}
	for child := f.nodes[at.span].firstChild; child != none; child = f.nodes[child].nextSibling {
		f.visit(place{child, self}, depth+1)
	}
}
