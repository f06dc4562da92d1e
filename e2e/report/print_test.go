package report_test

import (
	"bytes"
	"image"
	"image/png"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/klogtrace/klogtrace/internal/logtest"
)

func (s *suite) pdf(t *testing.T) {
	page := s.open(t, logtest.Path(t, etcdStalls))
	pdf := page.print()
	text := textOf(t, pdf)
	for _, control := range []string{"Whole log", "Show on timeline", "Show all", "Show 54 more", "Every cause", "Filter by", "Drag to zoom"} {
		assert.NotContains(t, text, squeeze(control))
	}
	assert.Len(t, regexp.MustCompile(`\d\d:\d\d:\d\d\.\d{3}[\d.]+m?s(Get|List|Create|Update|Patch)`).FindAllString(text, -1), 66, "all requests are printed")
	assert.GreaterOrEqual(t, strings.Count(text, "TookRequestCause"), 2, "a table has its headings on each sheet")
	assert.Equal(t, 12, page.count("#requests tbody tr"), "the screen is as it was")

	assert.GreaterOrEqual(t, bandsIn(t, pdf), 2, "in the whole log the stalls lie near the right edge, and some of them touch")
	page.click(".finding > span a")
	assert.Equal(t, 7, bandsIn(t, page.print()))

	page = s.open(t, logtest.Path(t, webhookFaults))
	text = textOf(t, page.print())
	for _, cell := range evaluate[[]string](page, `[...document.querySelectorAll('.finding h3, #grids td :is(a, small), #requests td[data-key=object]')].map(e => e.textContent)`) {
		require.Contains(t, text, squeeze(cell), "nothing is folded or cut off")
	}

	page.click("#requests a")
	text = textOf(t, page.print())
	assert.Contains(t, text, "Waterfall")
	assert.NotContains(t, text, "Findings")
}

func (p *tab) print() []byte {
	p.t.Helper()
	pdf, err := chromedp.Run(p.ctx, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
	require.NoError(p.t, err)
	return pdf
}

// poppler gives a PDF to one of Poppler's programs.
func poppler(t *testing.T, pdf []byte, program string, args ...string) []byte {
	t.Helper()
	command := exec.Command(program, args...)
	command.Stdin = bytes.NewReader(pdf)
	output, err := command.Output()
	require.NoError(t, err, "%s comes with poppler-utils", program)
	return output
}

// textOf returns the text that lies on the sheets, without white space, since lines may break anywhere.
func textOf(t *testing.T, pdf []byte) string {
	t.Helper()
	return squeeze(string(poppler(t, pdf, "pdftotext", "-raw", "-", "-")))
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// bandsIn returns the most stalls that one row of pixels crosses, on the first two sheets.
func bandsIn(t *testing.T, pdf []byte) (most int) {
	t.Helper()
	for _, number := range []string{"1", "2"} {
		sheet, err := png.Decode(bytes.NewReader(poppler(t, pdf, "pdftoppm", "-png", "-r", "200", "-f", number, "-singlefile", "-")))
		require.NoError(t, err)
		for y := range sheet.Bounds().Dy() {
			bands := 0
			for x := 1; x < sheet.Bounds().Dx(); x++ {
				if hasStallColour(sheet, x, y) && !hasStallColour(sheet, x-1, y) {
					bands++
				}
			}
			most = max(most, bands)
		}
	}
	return most
}

func hasStallColour(sheet image.Image, x, y int) bool {
	r, g, b, _ := sheet.At(x, y).RGBA()
	return [3]uint32{r >> 8, g >> 8, b >> 8} == [3]uint32{0xd5, 0x5e, 0x00}
}
