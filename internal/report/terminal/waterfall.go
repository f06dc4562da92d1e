package terminal

import (
	"fmt"
	"strings"
	"time"

	"github.com/klogtrace/klogtrace/internal/model"
	"github.com/klogtrace/klogtrace/internal/report/table"
	"github.com/klogtrace/klogtrace/internal/words"
)

const (
	// maxBars is how many spans of one trace are drawn.
	maxBars = 200
	// figureWidth fits the longest that a duration gets in words.
	figureWidth = len("119.9 min")
	maxIndent   = 8
)

// bar is one row of a waterfall.
type bar struct {
	name string
	model.Interval
	isEstimated bool
	style       style
}

var sourceTitles = map[model.Source]string{
	model.SourceBlock: "Trace block", model.SourceAudit: "Audit event", model.SourceRequestLine: "Request line", model.SourceStorage: "Storage's log",
}

// waterfall draws traces on one axis, each under the name of its source.
func (p *printer) waterfall(traces []*model.Trace, cause model.Cause) {
	axis, nameWidth, hasEstimate := traces[0].Root().Interval, 0, false
	bars := make([][]bar, len(traces))
	for i, t := range traces {
		axis, bars[i] = axis.Union(t.Root().Interval), barsOf(t, cause)
		for _, b := range bars[i] {
			nameWidth, hasEstimate = max(nameWidth, columns(b.name)), hasEstimate || b.isEstimated
		}
	}
	nameWidth = min(max(nameWidth, len("Storage's log")), p.width/2)
	barWidth := p.width - nameWidth - 2*figureWidth - len(gutter)
	p.line("")
	for i, t := range traces {
		title := sourceTitles[t.Source]
		if i > 0 && t.Call != nil {
			title = "Its call"
		}
		title = p.paint(bold, pad(title, nameWidth))
		if i == 0 {
			scale := fmt.Sprintf("0%*s", barWidth-1, table.Millis(axis.Length()))
			title += p.paint(faint, fmt.Sprintf("%*s%*s%s%s", figureWidth, "start", figureWidth, "took", gutter, scale))
		}
		p.line(title)
		for _, b := range bars[i] {
			figures := fmt.Sprintf("%*s%*s", figureWidth, table.Millis(b.Start-axis.Start), figureWidth, table.Millis(b.Length()))
			offset, drawn := b.draw(axis, barWidth)
			p.line(pad(shorten(b.name, nameWidth), nameWidth) + figures + gutter + strings.Repeat(" ", offset) + p.paint(b.style, drawn))
		}
		if more := len(t.Items) - len(bars[i]); more > 0 {
			p.paragraph(rowIndent, rowIndent, faint, fmt.Sprintf("and %s, which `klogtrace convert` writes", words.Count(more, "more span")))
		}
		if t.Incomplete {
			p.paragraph(rowIndent, rowIndent, faint, "Lines of this block are missing or damaged.")
		}
	}
	if hasEstimate {
		p.paragraph("", "", faint, "▒ The length was measured, the place was not.")
	}
}

func barsOf(t *model.Trace, cause model.Cause) []bar {
	items := first(t.Items, maxBars)
	bars, depths := make([]bar, len(items)), make([]int, len(items))
	for i := range items {
		item := &items[i]
		if item.Parent >= 0 {
			depths[i] = depths[item.Parent] + 1
		}
		b, name := bar{Interval: item.Interval, isEstimated: item.IsEstimated, style: faint}, item.Name
		if item.Webhook != nil && item.Webhook.Name != "" {
			name = "webhook " + item.Webhook.Name
		}
		if item.Cause == cause {
			b.style = blue
		}
		if item.Failure != nil {
			b.style, name = red, "✗ "+name
		}
		b.name = rowIndent + strings.Repeat(" ", min(depths[i], maxIndent)) + printable(name)
		bars[i] = b
	}
	return bars
}

// draw returns the bar, and the columns before it. The shortest span still shows.
func (b *bar) draw(axis model.Interval, width int) (offset int, drawn string) {
	column := func(at model.Instant) int {
		return int(float64(at-axis.Start)/float64(max(axis.Length(), time.Nanosecond))*float64(width) + 0.5)
	}
	offset = min(column(b.Start), width-1)
	length, cell := column(b.End)-offset, "█"
	if b.isEstimated {
		cell = "▒"
	}
	if length < 1 || column(b.End) == column(b.Start) {
		return offset, "▏"
	}
	return offset, strings.Repeat(cell, length)
}
